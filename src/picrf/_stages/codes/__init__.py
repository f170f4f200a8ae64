"""Linking entities to the codes of the user's own lists."""
