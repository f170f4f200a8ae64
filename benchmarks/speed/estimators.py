"""The same jobs for `picrf.CRF` and `sklearn_crfsuite.CRF`: only the import differs."""

import pickle
import time
from importlib import import_module
from itertools import chain
from pathlib import Path

from benchmarks import tutorial
from benchmarks.speed.job import Figures, Meter, Run

_PACKAGES = {"picrf": "ours", "sklearn_crfsuite": "theirs"}
_SENTENCES_A_TURN = 200


def fit(run: Run, package: str, corpus: str, c1: float, c2: float) -> Figures:
    """The estimator is kept for `predict`."""
    threads = {"n_jobs": 1} if package == "picrf" else {}
    crf = import_module(package).CRF(c1=c1, c2=c2, all_possible_transitions=True, **threads)
    train = run.columns(corpus, "train")
    X, y = [tutorial.features(words) for words, _ in train], [tags for _, tags in train]
    crf.fit(X[:10], y[:10]).predict(X[:10])

    meter = Meter()
    crf.fit(X, y)
    figures = meter.read()
    _kept(run, package, corpus, c1, c2).write_bytes(pickle.dumps(crf))

    predicted = crf.predict([tutorial.features(words) for words, _ in run.columns(corpus, "test")])
    letters = {label: chr(ord("0") + n) for n, label in enumerate(sorted(crf.classes_))}
    figures["tags"] = "".join(map(letters.__getitem__, chain.from_iterable(predicted)))
    last = crf.training_log_.last_iteration
    return {**figures, "loss": last["loss"], "iterations": last["num"]}


def predict(run: Run, method: str, corpus: str, c1: float, c2: float) -> Figures:
    """Both sides in one process, in short turns. A test set takes under a second, and a shared
    machine's speed can change by more between two processes than the sides differ."""
    sentences = [words for words, _ in run.columns(corpus, "test")]
    calls, unseen = {}, {}
    for package, side in _PACKAGES.items():
        crf = pickle.loads(_kept(run, package, corpus, c1, c2).read_bytes())
        call = getattr(crf, method)
        calls[side] = call if method == "predict" else lambda X, call=call: list(map(call, X))
        calls[side]([tutorial.features(["Fever"])])
        unseen[side] = list(map(tutorial.features, sentences))

    seconds = dict.fromkeys(calls, 0.0)
    for first in range(0, len(sentences), _SENTENCES_A_TURN):
        for side, call in calls.items():
            some, began = unseen[side][first : first + _SENTENCES_A_TURN], time.perf_counter()
            call(some)
            seconds[side] += time.perf_counter() - began
    return seconds


def _kept(run: Run, package: str, corpus: str, c1: float, c2: float) -> Path:
    return run.folder / f"{package}-{Path(corpus).name}-{c1:g}-{c2:g}.pickle"
