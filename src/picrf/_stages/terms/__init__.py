"""The terms stage."""
