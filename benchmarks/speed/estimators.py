"""One job for both `picrf.CRF` and `sklearn_crfsuite.CRF`: only the import differs."""

from importlib import import_module
from itertools import chain

from benchmarks import tutorial
from benchmarks.speed.job import Figures, Meter, Run


def fit_and_predict(run: Run, package: str, corpus: str, c1: float, c2: float) -> Figures:
    threads = {"n_jobs": 1} if package == "picrf" else {}
    crf = import_module(package).CRF(c1=c1, c2=c2, all_possible_transitions=True, **threads)
    train, test = run.columns(corpus, "train"), run.columns(corpus, "test")
    X, y = [tutorial.features(words) for words, _ in train], [tags for _, tags in train]
    unseen = [tutorial.features(words) for words, _ in test]
    crf.fit(X[:10], y[:10]).predict(X[:10])

    meter = Meter()
    crf.fit(X, y)
    figures = meter.read()
    crf.predict_single(X[0])
    meter = Meter()
    predicted = crf.predict(unseen)
    figures["predict"] = meter.read()["seconds"]
    meter = Meter()
    for sentence in unseen:
        crf.predict_single(sentence)
    figures["predict_single"] = meter.read()["seconds"]

    letters = {label: chr(ord("0") + n) for n, label in enumerate(sorted(crf.classes_))}
    figures["tags"] = "".join(map(letters.__getitem__, chain.from_iterable(predicted)))
    last = crf.training_log_.last_iteration
    return {**figures, "loss": last["loss"], "iterations": last["num"]}
