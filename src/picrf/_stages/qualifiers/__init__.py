"""The qualifiers stage."""
