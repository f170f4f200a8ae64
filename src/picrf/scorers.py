"""Values for scikit-learn's `scoring` argument, as in `sklearn_crfsuite.scorers`."""

from picrf._errors import needs_extra

with needs_extra("sklearn", "picrf.scorers"):
    from sklearn.metrics import make_scorer

from picrf import metrics

__all__ = ["flat_accuracy", "sequence_accuracy"]

flat_accuracy = make_scorer(metrics.flat_accuracy_score)
sequence_accuracy = make_scorer(metrics.sequence_accuracy_score)
