"""Entities' attributes, such as negation, learned from annotated examples."""
