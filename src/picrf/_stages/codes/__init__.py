"""The codes stage."""
