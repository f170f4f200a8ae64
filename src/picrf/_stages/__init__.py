"""The steps of a model's pipeline."""
