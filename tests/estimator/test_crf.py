import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise, product

import joblib
import numpy as np
import pytest
from scipy.special import logsumexp
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import check_is_fitted

import picrf
from picrf import CRF, PicrfError, metrics

MODEL_TYPES = ("first-order", "second-order", "precursor")


def states_of(model_type, labels):
    """The states' names, as docs/sklearn.md gives them."""
    if model_type == "second-order":
        return [labels[0], *map(" ".join, pairwise(labels))]
    names, outside = [], "[O]+"
    for label in labels:
        outside = outside if label == "O" else f"{label[2:]}[O]+"
        names.append(outside if label == "O" and model_type == "precursor" else label)
    return names


@pytest.mark.parametrize("model_type", MODEL_TYPES)
def test_loss_labels_and_marginals_follow_from_the_published_weights(training, model_type):
    X, y = ([sequence[:4] for sequence in side[:30]] for side in training)
    crf = CRF(c1=0.05, c2=0.1, all_possible_transitions=True, model_type=model_type).fit(X, y)
    state, transition = crf.state_features_, crf.transition_features_

    def score(tokens, labels):
        total = sum(transition.get(pair, 0) for pair in pairwise(states_of(model_type, labels)))
        for token, label in zip(tokens, labels, strict=True):
            total += state.get((f"word:{token['word']}", label), 0)
            total += sum(token[k] * state.get((k, label), 0) for k in ("bias", "upper", "length"))
        return total

    loss = sum(0.05 * abs(w) + 0.1 * w * w for w in chain(state.values(), transition.values()))
    for tokens, gold, best, marginals in zip(
        X, y, crf.predict(X), crf.predict_marginals(X), strict=True
    ):
        paths = list(product(crf.classes_, repeat=len(tokens)))
        scores = np.array([score(tokens, path) for path in paths])
        loss += logsumexp(scores) - score(tokens, gold)
        assert score(tokens, best) == pytest.approx(scores.max(), abs=1e-5)
        chances = np.exp(scores - logsumexp(scores))
        for labels, row in zip(np.array(paths).T, marginals, strict=True):
            wanted = {label: chances[labels == label].sum() for label in crf.classes_}
            assert row == pytest.approx(wanted, abs=1e-5)
    assert crf.training_log_.last_iteration["loss"] == pytest.approx(loss, rel=1e-5)


@pytest.mark.parametrize("prefix", ["", "B-", "I-", "E-", "S-", "L-", "U-"])
def test_only_precursor_remembers_an_entity_across_outside_tokens(prefix):
    def example(cue, answer, gap):
        return [[cue], *[["filler"]] * gap, ["target"]], [prefix + cue, *"O" * gap, prefix + answer]

    rules = [("a", "b"), ("b", "a")]
    X, y = zip(*(example(*rule, gap) for rule in rules for gap in range(3, 9)), strict=True)
    more, wanted = zip(*(example(*rule, 20) for rule in rules), strict=True)
    for model_type in MODEL_TYPES:
        crf = CRF(c2=0.01, model_type=model_type).fit(X, y)
        assert (crf.predict(more) == list(wanted)) == (model_type == "precursor")


@pytest.mark.parametrize("model_type", MODEL_TYPES)
def test_a_sequence_gets_the_same_answer_alone_or_in_any_batch(training, unseen, model_type):
    crf, X = CRF(model_type=model_type).fit(*training), [[], *unseen[0], [], [{}]]
    assert crf.predict(X * 50) == list(map(crf.predict_single, X)) * 50
    assert crf.predict_marginals(X * 50) == list(map(crf.predict_marginals_single, X)) * 50
    assert crf.predict([]) == crf.predict_marginals([]) == []
    assert crf.predict([[]]) == crf.predict_marginals([[]]) == [[]]


@pytest.mark.parametrize("model_type", MODEL_TYPES)
def test_ties_break_alike_alone_and_in_a_batch(training, unseen, model_type):
    crf = CRF(c1=1e6, model_type=model_type).fit(*training)
    assert crf.state_features_ == crf.transition_features_ == {}
    assert crf.predict(unseen[0]) == list(map(crf.predict_single, unseen[0]))


def test_threads_may_share_a_model(crf, unseen):
    X = [sequence * n for sequence in unseen[0] for n in range(1, 40)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(crf.predict_single, X)) == crf.predict(X)


def test_any_iterables_will_do(crf, training):
    X, y = training
    arrays = [np.array([np.array(each) for each in side], object) for side in (X, y)]
    for given in ((map(iter, X), map(tuple, y)), arrays, ([*X, []], [*y, []])):
        again = CRF().fit(*given)
        assert again.state_features_ == crf.state_features_
        assert [type(label) for label in again.classes_] == [str] * 4
    assert crf.predict(map(iter, X)) == crf.predict(arrays[0]) == crf.predict(X)
    assert crf.score(map(iter, X), map(iter, y)) == crf.score(X, y)


def test_the_count_of_threads_changes_nothing(training):
    X, y = (side * 100 for side in training)
    one, every = (CRF(n_jobs=n, max_iterations=10).fit(X, y) for n in (1, -1))
    assert one.state_features_ == every.state_features_


def test_batch_methods_call_overridden_single_methods(training):
    class Skipping(CRF):
        def predict_single(self, xseq):
            return ["O"] if len(xseq) == 1 else super().predict_single(xseq)

        def predict_marginals_single(self, xseq):
            return [{"O": 1}] if len(xseq) == 1 else super().predict_marginals_single(xseq)

    crf, X = Skipping().fit(*training), [[{"word": "CT"}], [{"word": "CT"}, {"word": "and"}]]
    assert crf.predict(X) == [["O"], ["B-test", "O"]]
    assert crf.predict_marginals(X)[0] == [{"O": 1}]
    assert crf.score(X, [["O"], ["B-test", "O"]]) == 1


def test_each_stopping_argument_is_honoured(training):
    def iterations(**arguments):
        return len(CRF(**arguments).fit(*training).training_log_.iterations)

    assert iterations(max_iterations=3) == 3
    assert iterations(delta=10, period=4) <= 5 < iterations()
    assert iterations(epsilon=1) < iterations(epsilon=1e-2)


def test_held_out_data_is_scored_and_not_learned(crf, training, unseen, capsys):
    assert capsys.readouterr() == ("", "")
    other = CRF(verbose=True).fit(*training, *unseen)
    assert other.state_features_ == crf.state_features_
    assert other.training_log_.last_iteration["item_accuracy_float"] == crf.score(*unseen)
    messages = capsys.readouterr().err
    assert "Iteration 1: loss" in messages
    assert f"X_dev: {crf.score(*unseen):.4f}" in messages


def test_a_clone_has_the_arguments_and_no_model(training):
    fitted = CRF(c1=0.1, model_type="precursor").fit(*training)
    check_is_fitted(fitted)
    copy = clone(fitted)
    assert copy.get_params() == fitted.get_params()
    assert (copy.c1, copy.c2, copy.classes_, copy.state_features_) == (0.1, None, None, None)
    for call in (check_is_fitted, lambda crf: crf.predict(training[0])):
        with pytest.raises(NotFittedError):
            call(copy)


def test_it_ends_a_pipeline(training):
    words, y = [[token["word"] for token in each] for each in training[0]], training[1]
    features = FunctionTransformer(lambda X: [[{"word": word} for word in each] for each in X])
    pipeline = make_pipeline(features, CRF()).set_params(crf__c2=0.1).fit(words, y)
    assert pipeline.predict([["CT", "and", "복통"]]) == [["B-test", "O", "B-symptom"]]
    assert pipeline.score(words, y) > 0.8


def test_grid_search_runs_in_two_processes(training, unseen):
    f1 = make_scorer(metrics.flat_f1_score, average="weighted", labels=["B-symptom", "B-test"])
    grid = {"c2": [1e4, 0.1]}
    search = GridSearchCV(CRF(), grid, scoring=f1, cv=2, n_jobs=2, error_score="raise")
    assert search.fit(*training).best_params_ == {"c2": 0.1}
    assert search.predict(unseen[0]) == CRF(c2=0.1).fit(*training).predict(unseen[0])


def test_cross_val_predict_gives_each_sequence_its_labels(training):
    X, y = training
    predicted = cross_val_predict(CRF(), X, y, cv=2)
    assert list(predicted[30:]) == CRF().fit(X[:30], y[:30]).predict(X[30:])


@pytest.mark.parametrize("model_type", MODEL_TYPES)
def test_pickle_joblib_and_model_filename_keep_the_model(training, unseen, tmp_path, model_type):
    path = tmp_path / "모델.picrf"
    crf = CRF(model_type=model_type, model_filename=str(path)).fit(*training)
    assert crf.size_ == path.stat().st_size
    copies = [CRF(model_filename=path)]
    assert copies[0].classes_ == crf.classes_
    path.unlink()
    joblib.dump(crf, tmp_path / "crf.joblib")
    copies += [pickle.loads(pickle.dumps(crf)), joblib.load(tmp_path / "crf.joblib")]
    for copy in copies:
        assert copy.predict_marginals(unseen[0]) == crf.predict_marginals(unseen[0])
        assert copy.transition_features_ == crf.transition_features_


def test_pickles_name_nothing_private(crf, unseen):
    for thing in (crf, CRF(), crf.predict(unseen[0])):
        assert b"picrf._" not in pickle.dumps(thing)


def test_a_failed_fit_keeps_the_model_and_its_file(training, tmp_path):
    path = tmp_path / "crf.picrf"
    crf = CRF(model_filename=path).fit(*training)
    before = path.read_bytes(), crf.state_features_
    for bad in (([[{"x": None}]], [["O"]]), ([[{"x": 1}]], [["O"]], [["word"]], [["O"]])):
        with pytest.raises(PicrfError):
            crf.fit(*bad)
        assert (path.read_bytes(), crf.state_features_) == before


def test_a_file_of_another_kind_is_named_for_what_it_is(training, tmp_path):
    path = tmp_path / "model"

    def refusal():
        with pytest.raises(PicrfError) as error:
            CRF(model_filename=path).predict(training[0])
        return str(error.value)

    assert "cannot be read" in refusal()
    path.write_text("word,label")
    assert "is no model" in refusal()
    note = picrf.Document("a", "No fever today.", [picrf.Entity(3, 8, "symptom")])
    picrf.train([note], max_iterations=2).save(path)
    assert "Open it with picrf.load" in refusal()
    CRF(model_filename=path).fit(*training)
    with pytest.raises(PicrfError, match=r"picrf\.CRF"):
        picrf.load(path)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("algorithm", each) for each in ("l2sgd", "ap", "pa", "arow")),
        *((f"calibration_{each}", 1) for each in ("eta", "rate", "samples", "candidates")),
        *((each, 1) for each in ("calibration_max_trials", "pa_type", "c", "variance", "gamma")),
        *((each, False) for each in ("error_sensitive", "averaging")),
        ("linesearch", "MoreThuente"),
        ("trainer_cls", object),
        ("keep_tempfiles", True),
        ("model_type", "third-order"),
        ("c1", "0.1"),
        ("c2", float("nan")),
        ("max_iterations", 2.5),
        ("max_iterations", 10**400),
        ("num_memories", 0),
        ("num_memories", 10**9),
        ("all_possible_states", "no"),
        ("n_jobs", 0),
        ("model_filename", 3),
    ],
    ids=lambda value: str(value)[:24],
)
def test_an_argument_that_is_not_honoured_is_refused_by_name(training, name, value):
    crf = CRF(**{name: value})
    with pytest.raises(PicrfError, match=rf"^{name}\b"):
        crf.fit(*training)


def endless():
    token = {}
    token["secret"] = token
    return token


@pytest.mark.parametrize(
    ("X", "y", "arguments", "message"),
    [
        ([[{"secret": None}]], [["O"]], {}, r"X\[0\]\[0\] has a feature whose value is NoneType"),
        ([[{"secret": np.ones(3)}]], [["O"]], {}, "whose value is ndarray"),
        ([[{"secret": [0.5, 1.5]}]], [["O"]], {}, "whose name is float"),
        ([[{7: "secret"}]], [["O"]], {}, "whose name is int"),
        ([[endless()]], [["O"]], {}, "nested over"),
        ([{"secret": 1}], [["O"]], {}, r"X\[0\]"),
        ([[{"secret": 1}]], [[0]], {}, r"y\[0\]\[0\] is int"),
        ([[{"secret": 1}]], None, {}, "y is NoneType"),
        ([[{}]], [["O"]], {}, "no weight to learn"),
        ([[{"secret": 1}]], [["B-x"]], {"model_type": "precursor"}, "needs the outside label O"),
        ([[{"secret": 1}] * 1000], [map(str, range(1000))], {}, "1,000 distinct labels"),
        ([[{"secret": 1}]], [["O"]], {"model_filename": "no/such/folder"}, "cannot be written"),
    ],
)
def test_bad_data_gets_an_error_that_quotes_none_of_it(X, y, arguments, message):
    with pytest.raises(PicrfError, match=message) as error:
        CRF(**arguments).fit(X, y)
    assert "secret" not in str(error.value)
