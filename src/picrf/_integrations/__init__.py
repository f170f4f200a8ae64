"""Thin layers that put a model where users already work."""
