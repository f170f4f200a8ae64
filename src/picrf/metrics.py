"""Scores of the labels that `picrf.CRF` predicts, as in `sklearn_crfsuite.metrics`.

The `flat_` functions count tokens, not entities. Each passes its keyword arguments to the
scikit-learn function of the same name. To score entities, use `picrf.score`.
"""

from collections.abc import Iterable
from itertools import chain
from operator import eq
from typing import Any

from picrf._errors import PicrfError, needs_extra

with needs_extra("sklearn", "picrf.metrics"):
    from sklearn import metrics as _metrics

__all__ = [
    "flat_accuracy_score",
    "flat_classification_report",
    "flat_f1_score",
    "flat_fbeta_score",
    "flat_precision_score",
    "flat_recall_score",
    "sequence_accuracy_score",
]

_Labels = Iterable[Iterable[str]]


def flat_accuracy_score(y_true: _Labels, y_pred: _Labels) -> float:
    return float(_metrics.accuracy_score(*_flat(y_true, y_pred)))


def flat_precision_score(y_true: _Labels, y_pred: _Labels, **kwargs: Any) -> Any:
    return _metrics.precision_score(*_flat(y_true, y_pred), **kwargs)


def flat_recall_score(y_true: _Labels, y_pred: _Labels, **kwargs: Any) -> Any:
    return _metrics.recall_score(*_flat(y_true, y_pred), **kwargs)


def flat_f1_score(y_true: _Labels, y_pred: _Labels, **kwargs: Any) -> Any:
    return _metrics.f1_score(*_flat(y_true, y_pred), **kwargs)


def flat_fbeta_score(y_true: _Labels, y_pred: _Labels, beta: float, **kwargs: Any) -> Any:
    return _metrics.fbeta_score(*_flat(y_true, y_pred), beta=beta, **kwargs)


def flat_classification_report(
    y_true: _Labels, y_pred: _Labels, labels: Iterable[str] | None = None, **kwargs: Any
) -> Any:
    return _metrics.classification_report(*_flat(y_true, y_pred), labels=labels, **kwargs)


def sequence_accuracy_score(y_true: _Labels, y_pred: _Labels) -> float:
    """The share of sequences in which every label is right."""
    true, predicted = _aligned(y_true, y_pred)
    return sum(map(eq, true, predicted)) / len(true) if true else 0.0


def _aligned(y_true: _Labels, y_pred: _Labels) -> tuple[list[list[str]], list[list[str]]]:
    true, predicted = list(map(list, y_true)), list(map(list, y_pred))
    if len(true) != len(predicted):
        raise PicrfError(
            f"y_true has {len(true):,} sequences, and y_pred has {len(predicted):,}. "
            "Give the labels of the same sequences."
        )
    for n, (labels, guesses) in enumerate(zip(true, predicted, strict=True)):
        if len(labels) != len(guesses):
            raise PicrfError(
                f"y_true[{n}] has {len(labels):,} labels, and y_pred[{n}] has {len(guesses):,}. "
                "Give the same sequences in the same order."
            )
    return true, predicted


def _flat(y_true: _Labels, y_pred: _Labels) -> list[list[str]]:
    return [list(chain.from_iterable(side)) for side in _aligned(y_true, y_pred)]
