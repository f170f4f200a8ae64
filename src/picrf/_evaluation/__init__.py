"""Scores with error bars, the paper's experiment, and what a model has learned."""
