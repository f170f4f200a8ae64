"""sklearn-crfsuite is the oracle."""

import inspect
from collections import OrderedDict
from itertools import chain

import numpy as np
import pytest

import picrf
from picrf import metrics, scorers

peer = pytest.importorskip("sklearn_crfsuite")
peer_metrics = pytest.importorskip("sklearn_crfsuite.metrics")


def both(X, y, **arguments):
    return [package.CRF(**arguments).fit(X, y) for package in (picrf, peer)]


def loss(crf):
    return crf.training_log_.last_iteration["loss"]


def assert_same_weights(ours, theirs, *, within):
    """A weight near zero may be exactly zero, and so absent, on one side."""
    for name in ("state_features_", "transition_features_"):
        a, b = getattr(ours, name), getattr(theirs, name)
        assert a
        assert {key: a.get(key, 0) for key in a | b} == pytest.approx(
            {key: b.get(key, 0) for key in a | b}, abs=within
        )


def test_arguments_have_the_same_order_and_defaults():
    ours, theirs = (list(inspect.signature(p.CRF).parameters.values()) for p in (picrf, peer))
    assert [(p.name, p.default, p.kind) for p in ours[:-2]] == [
        (p.name, p.default, p.kind) for p in theirs
    ]
    assert [(p.name, p.kind) for p in ours[-2:]] == [
        (name, inspect.Parameter.KEYWORD_ONLY) for name in ("model_type", "n_jobs")
    ]


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"algorithm": "lbfgs", "c2": 0.1, "num_memories": 3},
        {"c1": 0.3, "c2": 0.2},
        {"all_possible_transitions": True},
        {"all_possible_states": True},
        {"min_freq": 3},
        {"min_freq": 3, "all_possible_states": True, "all_possible_transitions": True},
    ],
    ids=str,
)
def test_the_same_model_is_learned(training, unseen, arguments):
    ours, theirs = both(*training, delta=1e-7, **arguments)
    assert loss(ours) == pytest.approx(loss(theirs), rel=1e-4)
    assert ours.classes_ == theirs.classes_
    assert_same_weights(ours, theirs, within=0.01)
    if "c1" not in arguments:
        assert ours.attributes_ == theirs.attributes_
        assert ours.num_attributes_ == theirs.num_attributes_
        assert ours.state_features_.keys() == theirs.state_features_.keys()
        assert ours.transition_features_.keys() == theirs.transition_features_.keys()

    X, y = unseen
    assert ours.predict(X) == theirs.predict(X).tolist()
    assert ours.score(X, y) == theirs.score(X, y)
    for a, b in zip(*(chain(*crf.predict_marginals(X)) for crf in (ours, theirs)), strict=True):
        assert a == pytest.approx(b, abs=0.005)


@pytest.mark.parametrize(
    "form",
    [
        pytest.param(lambda w: [w, "bias", w[-1], w[-1]], id="strings with repeats"),
        pytest.param(lambda w: {"w": w.encode(), b"bias": 1}, id="bytes"),
        pytest.param(lambda w: {"w": w, f"w:{w}": 0.5}, id="two spellings of one attribute"),
        pytest.param(lambda w: {"w": w, "long": len(w) > 3, "zero": 0}, id="bools and zeros"),
        pytest.param(lambda w: {"a": {"w": w, "b": {"n": len(w) / 4}}}, id="nested"),
        pytest.param(lambda w: {"letters": list(w), "ends": {w[0], w[-1]}}, id="lists and sets"),
        pytest.param(lambda w: {"w": w} if len(w) > 3 else [f"w:{w}", "short"], id="mixed"),
        pytest.param(lambda w: {"w": w} if len(w) > 3 else {}, id="no features"),
        pytest.param(lambda w: OrderedDict(w=w, n=2), id="a subclass of dict"),
        pytest.param(lambda w: {"w": w, "n": np.float32(len(w) / 4), "i": np.int64(2)}, id="NumPy"),
    ],
)
def test_python_values_become_the_same_attributes(training, unseen, form):
    X, more = ([[form(t["word"]) for t in s] for s in part[0]] for part in (training, unseen))
    more.append([form("unheard"), form("of")])
    ours, theirs = both(X, training[1], delta=1e-7)
    assert set(ours.attributes_) == set(theirs.attributes_)
    assert_same_weights(ours, theirs, within=0.01)
    for _ in range(2):  # The second time, every known feature has been met.
        assert ours.predict(more) == theirs.predict(more).tolist()
        assert list(map(ours.predict_single, more)) == theirs.predict(more).tolist()


def tutorial_features(words, n):
    word = words[n]
    token = {"bias": 1.0, "lower": word.lower(), "last3": word[-3:], "last2": word[-2:]}
    token |= {"upper": word.isupper(), "title": word.istitle(), "digit": word.isdigit()}
    for offset in (-1, 1):
        if 0 <= n + offset < len(words):
            word = words[n + offset]
            token[f"{offset}:lower"], token[f"{offset}:upper"] = word.lower(), word.isupper()
            token[f"{offset}:title"] = word.istitle()
        else:
            token[f"{offset}:edge"] = True
    return token


@pytest.mark.parametrize("penalties", [{"c2": 1.0}, {"c1": 0.1, "c2": 0.1}], ids=str)
@pytest.mark.parametrize("corpus", ["bc5cdr", "bionlp13cg"])
def test_loss_and_tags_agree_on_a_slice_of_a_corpus(data, corpus, penalties):
    text = (data / "columns" / corpus / "train.tsv").read_text("utf-8")
    cells = [sentence.split() for sentence in text.strip().split("\n\n")]
    X = [[tutorial_features(c[::2], n) for n in range(len(c) // 2)] for c in cells[:500]]
    y = [c[1::2] for c in cells[:500]]
    ours, theirs = both(X[::5], y[::5], all_possible_transitions=True, **penalties)
    assert loss(ours) <= 1.001 * loss(theirs)
    assert metrics.flat_accuracy_score(ours.predict(X), theirs.predict(X)) >= 0.998


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("flat_accuracy_score", {}),
        ("flat_precision_score", {"average": "macro"}),
        ("flat_recall_score", {"average": "weighted", "labels": ["B-test", "B-symptom"]}),
        ("flat_f1_score", {"average": "micro", "labels": ["B-test"]}),
        ("flat_fbeta_score", {"beta": 2, "average": "macro"}),
        ("flat_classification_report", {"labels": ["B-test", "O"], "digits": 3}),
        ("sequence_accuracy_score", {}),
    ],
)
def test_metrics_agree(crf, unseen, name, arguments):
    pair = unseen[1], crf.predict(unseen[0])
    ours, theirs = (getattr(m, name)(*pair, **arguments) for m in (metrics, peer_metrics))
    assert ours == theirs


def test_scorers_give_the_metrics(crf, unseen):
    X, y = unseen
    tokens, sequences = scorers.flat_accuracy(crf, X, y), scorers.sequence_accuracy(crf, X, y)
    assert tokens == peer_metrics.flat_accuracy_score(y, crf.predict(X))
    assert sequences == peer_metrics.sequence_accuracy_score(y, crf.predict(X))
    assert 0 < sequences < tokens < 1
