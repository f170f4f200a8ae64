"""The scikit-learn estimator."""

import os
import sys
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from picrf._errors import PicrfError, needs_extra
from picrf._files import StrPath
from picrf._integrations.estimator.arguments import Arguments
from picrf._integrations.estimator.fitting import TrainingSet, labelled, train
from picrf._integrations.estimator.predictor import Predictor
from picrf._runtime.container import write_file

with needs_extra("sklearn", "picrf.CRF"):
    from joblib import effective_n_jobs
    from sklearn.base import BaseEstimator
    from sklearn.exceptions import NotFittedError

Tokens = Iterable[Any]
"""A sequence. Each token is a dictionary of features, or a list of strings."""

Result = TypeVar("Result")

_PICKLED_AS = "_tagger"


class _NotFitted(PicrfError, NotFittedError):  # type: ignore[misc]
    pass


class _BySequence(list[list[Result]]):
    """A list of lists that NumPy takes as one-dimensional, as `cross_val_predict` needs."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.fromiter(self, object, len(self))

    def tolist(self) -> list[list[Result]]:
        return list(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class CRF(BaseEstimator):  # type: ignore[misc]
    """A linear-chain CRF on your own features, with the interface of `sklearn_crfsuite.CRF`.

    `c1` (default 0) and `c2` (default 1) are the L1 and L2 penalties. `model_type` is
    "first-order", "second-order" or "precursor", and `n_jobs` is the number of threads that `fit`
    uses. `model_filename` names the file that `fit` writes, or one to open, which may be
    CRFsuite's. Arguments of algorithms other than "lbfgs" are refused at `fit`. docs/sklearn.md
    lists them all.
    """

    __module__ = "picrf"  # What pickles refer to.

    _predictor: Predictor | None = None
    training_log_: SimpleNamespace | None = None

    def __init__(
        self,
        algorithm: str | None = None,
        min_freq: float | None = None,
        all_possible_states: bool | None = None,
        all_possible_transitions: bool | None = None,
        c1: float | None = None,
        c2: float | None = None,
        max_iterations: int | None = None,
        num_memories: int | None = None,
        epsilon: float | None = None,
        period: int | None = None,
        delta: float | None = None,
        linesearch: str | None = None,
        max_linesearch: int | None = None,
        calibration_eta: float | None = None,
        calibration_rate: float | None = None,
        calibration_samples: int | None = None,
        calibration_candidates: int | None = None,
        calibration_max_trials: int | None = None,
        pa_type: int | None = None,
        c: float | None = None,
        error_sensitive: bool | None = None,
        averaging: bool | None = None,
        variance: float | None = None,
        gamma: float | None = None,
        verbose: bool = False,
        model_filename: StrPath | None = None,
        keep_tempfiles: bool = False,
        trainer_cls: type | None = None,
        *,
        model_type: str = "first-order",
        n_jobs: int | None = None,
    ) -> None:
        self.algorithm = algorithm
        self.min_freq = min_freq
        self.all_possible_states = all_possible_states
        self.all_possible_transitions = all_possible_transitions
        self.c1 = c1
        self.c2 = c2
        self.max_iterations = max_iterations
        self.num_memories = num_memories
        self.epsilon = epsilon
        self.period = period
        self.delta = delta
        self.linesearch = linesearch
        self.max_linesearch = max_linesearch
        self.calibration_eta = calibration_eta
        self.calibration_rate = calibration_rate
        self.calibration_samples = calibration_samples
        self.calibration_candidates = calibration_candidates
        self.calibration_max_trials = calibration_max_trials
        self.pa_type = pa_type
        self.c = c
        self.error_sensitive = error_sensitive
        self.averaging = averaging
        self.variance = variance
        self.gamma = gamma
        self.verbose = verbose
        self.model_filename = model_filename
        self.keep_tempfiles = keep_tempfiles
        self.trainer_cls = trainer_cls
        self.model_type = model_type
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Iterable[Tokens],
        y: Iterable[Iterable[str]],
        X_dev: Iterable[Tokens] | None = None,
        y_dev: Iterable[Iterable[str]] | None = None,
    ) -> Self:
        """Train on sequences and their labels. `X_dev` and `y_dev` are scored once, at the end."""
        arguments, threads, path = Arguments.of(vars(self)), self._threads(), self._path()
        if path and (path.is_dir() or not path.parent.is_dir()):
            raise PicrfError(f"{path}: cannot be written. Name a file in a folder that exists.")
        if (X_dev is None) != (y_dev is None):
            raise PicrfError("Give both X_dev and y_dev, or neither.")
        held_out = [] if X_dev is None else list(labelled(X_dev, y_dev, "_dev"))
        iterations: list[dict[str, float]] = []

        def report(iteration: int, loss: float) -> None:
            iterations.append({"num": iteration, "loss": loss})
            self._say(f"Iteration {iteration}: loss {loss:.2f}")

        predictor, summary = train(TrainingSet.read(X, y), arguments, threads, report)
        ending = "Converged in" if summary.converged else "Stopped before convergence, after"
        self._say(f"{ending} {summary.iterations:,} iterations, with {summary.weights:,} weights.")
        last = iterations[-1] if iterations else {"num": 0, "loss": summary.loss}
        if held_out:
            predicted = predictor.best_of_each((tokens for tokens, _ in held_out), "X_dev")
            last["item_accuracy_float"] = accuracy = _accuracy(held_out, predicted)
            self._say(f"Token accuracy on X_dev: {accuracy:.4f}")
        self._predictor = predictor
        self.training_log_ = SimpleNamespace(iterations=iterations, last_iteration=last)
        if path:
            write_file(path, predictor.to_bytes())
        return self

    def predict(self, X: Iterable[Tokens]) -> list[list[str]]:
        """The most probable labels of each sequence."""
        if self._overrides("predict_single"):
            return _BySequence(map(self.predict_single, X))
        return _BySequence(self._fitted().best_of_each(X))

    def predict_single(self, xseq: Tokens) -> list[str]:
        """The most probable labels of one sequence."""
        return (self._predictor or self._fitted()).best(xseq)

    def predict_marginals(self, X: Iterable[Tokens]) -> list[list[dict[str, float]]]:
        """The probability of each label at each token of each sequence."""
        if self._overrides("predict_marginals_single"):
            return _BySequence(map(self.predict_marginals_single, X))
        return _BySequence(self._fitted().marginals_of_each(X))

    def predict_marginals_single(self, xseq: Tokens) -> list[dict[str, float]]:
        """The probability of each label at each token of one sequence."""
        return self._fitted().marginals(xseq)

    def score(self, X: Iterable[Tokens], y: Iterable[Iterable[str]]) -> float:
        """The share of tokens whose label is predicted."""
        examples = list(labelled(X, y))
        return _accuracy(examples, self.predict([tokens for tokens, _ in examples]))

    @property
    def classes_(self) -> list[str] | None:
        """The labels, in order of first appearance. None before `fit`, like all those below."""
        return list(predictor.labels) if (predictor := self._loaded()) else None

    @property
    def attributes_(self) -> list[str] | None:
        """The features that have a weight other than zero."""
        return list(predictor.features) if (predictor := self._loaded()) else None

    @property
    def num_attributes_(self) -> int | None:
        return len(predictor.features) if (predictor := self._loaded()) else None

    @property
    def state_features_(self) -> dict[tuple[str, str], float] | None:
        """`{(feature, label): weight}`, less the zeros."""
        return predictor.state_features if (predictor := self._loaded()) else None

    @property
    def transition_features_(self) -> dict[tuple[str, str], float] | None:
        """`{(from, to): weight}`, less the zeros."""
        return predictor.transition_features if (predictor := self._loaded()) else None

    @property
    def size_(self) -> int | None:
        """The bytes of the model as a picrf file."""
        return len(predictor.to_bytes()) if (predictor := self._loaded()) else None

    def __sklearn_is_fitted__(self) -> bool:
        path = self._path()
        return self._predictor is not None or (path is not None and path.is_file())

    def __getstate__(self) -> dict[str, Any]:
        """The model travels in its file's format, which every later release reads."""
        state = dict(super().__getstate__())
        predictor = state.pop("_predictor", None)
        return {**state, _PICKLED_AS: predictor and predictor.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        data = state.pop(_PICKLED_AS)
        super().__setstate__({**state, "_predictor": data and Predictor.from_bytes(data)})

    def _loaded(self) -> Predictor | None:
        return self._fitted() if self.__sklearn_is_fitted__() else None

    def _fitted(self) -> Predictor:
        if self._predictor is None:
            if (path := self._path()) is None:
                raise _NotFitted("This CRF has no model yet. Call fit, or give model_filename.")
            self._predictor = Predictor.load(path)
        return self._predictor

    def _overrides(self, name: str) -> bool:
        return getattr(getattr(self, name), "__func__", None) is not getattr(CRF, name)

    def _path(self) -> Path | None:
        if not isinstance(self.model_filename, str | os.PathLike | None):
            raise PicrfError(f"model_filename must be a path, not {self.model_filename!r}.")
        return None if self.model_filename is None else Path(self.model_filename)

    def _threads(self) -> int:
        if self.n_jobs is not None and not (isinstance(self.n_jobs, Integral) and self.n_jobs):
            raise PicrfError(
                f"n_jobs must be a number of threads, or -1 for every CPU, not {self.n_jobs!r}."
            )
        return min(int(effective_n_jobs(self.n_jobs)), os.cpu_count() or 1)

    def _say(self, message: str) -> None:
        if self.verbose:
            print(message, file=sys.stderr)


def _accuracy(examples: list[tuple[Any, list[str]]], predicted: Iterable[list[str]]) -> float:
    hits = [
        label == guess
        for (_, labels), guesses in zip(examples, predicted, strict=True)
        for label, guess in zip(labels, guesses, strict=True)
    ]
    if not hits:
        raise PicrfError("There are no tokens to score. Give at least one labelled sequence.")
    return sum(hits) / len(hits)
