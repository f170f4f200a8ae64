"""Scores with error bars, the paper's experiment, and what a model has learned."""

from picrf._evaluation.comparison import compare
from picrf._evaluation.scoring import evaluate, score

__all__ = ["compare", "evaluate", "score"]
