"""The faults of sklearn-crfsuite that picrf.CRF does not keep, in the order of docs/sklearn.md."""

import math
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

from picrf import CRF, PicrfError, metrics


@pytest.mark.parametrize("large", [1000])
@pytest.mark.parametrize("c1", [0, 0.1])
def test_a_feature_with_a_large_value_trains(training, unseen, large, c1):
    def enlarged(X):
        return [[{**token, "year": large} for token in sequence] for sequence in X]

    plain, crf = CRF(c1=c1).fit(*training), CRF(c1=c1).fit(enlarged(training[0]), training[1])
    losses = [each.training_log_.last_iteration["loss"] for each in (crf, plain)]
    assert losses[0] < losses[1]  # It is a bias with next to no penalty.
    assert crf.score(enlarged(unseen[0]), unseen[1]) > plain.score(*unseen) - 0.05


def test_pairs_whose_values_sum_below_zero_are_kept():
    X, y = [[{"v": -1.0}, {"w": -1.0}], [{"w": -2.0}, {"v": -0.5}]], [["a", "b"], ["b", "a"]]
    crf = CRF(c2=0.1, min_freq=1).fit(X, y)
    assert crf.state_features_.keys() == {("v", "a"), ("w", "b")}
    assert max(crf.state_features_.values()) < 0
    assert crf.predict(X) == y


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, np.float32("nan"), 1e39])
@pytest.mark.parametrize("nested", [False, True])
def test_a_value_that_is_not_finite_is_an_error_naming_the_place(crf, value, nested):
    bad = {"unheard": {"x": value}} if nested else {"unheard": value}
    X = [[{"word": "a"}], [{"word": "a"}, {"word": "b"}, bad]]
    y = [["O"], ["O", "O", "B-test"]]
    for call in (lambda X: CRF().fit(X, y), crf.predict, crf.predict_marginals):
        with pytest.raises(PicrfError, match=r"X\[1\]\[2\] has a feature whose value is"):
            call(X)
    for call in (crf.predict_single, crf.predict_marginals_single):
        with pytest.raises(PicrfError, match=r"xseq\[2\] has a feature whose value is"):
            call(X[1])


def test_x_and_y_of_different_lengths_are_an_error(crf, training):
    X, y = training
    for call in (CRF().fit, crf.score):
        with pytest.raises(PicrfError, match="y has 59 sequences, and X has more"):
            call(X, y[:-1])
        with pytest.raises(PicrfError, match="X has 59 sequences, and y has more"):
            call(iter(X[:-1]), iter(y))
        with pytest.raises(PicrfError, match=r"X\[0\] has 2 tokens, and y\[0\] has 1 labels"):
            call([[{}, {}]], [["O"]])
    with pytest.raises(PicrfError, match="y_true has 60 sequences, and y_pred has 59"):
        metrics.sequence_accuracy_score(y, y[:-1])
    with pytest.raises(PicrfError, match=r"y_true\[0\] has 2 labels, and y_pred\[0\] has 1"):
        metrics.flat_f1_score([["a", "b"], ["a"]], [["a"], ["b", "a"]])


@pytest.mark.parametrize("first", ["fever", {"word": "fever"}, ["word:fever"]])
def test_a_plain_string_is_not_a_token(crf, first):
    for call in (lambda X: CRF().fit(X, [["O", "O"]]), crf.predict):
        with pytest.raises(PicrfError, match=r"X\[0\]\[[01]\] is str, not a token's") as error:
            call([[first, "fever"]])
        assert "fever" not in str(error.value)


@pytest.mark.parametrize("name", ["c1", "c2"])
def test_a_negative_penalty_is_an_error(training, name):
    with pytest.raises(PicrfError, match=f"{name} must be a number of 0 or more, not -1"):
        CRF(**{name: -1}).fit(*training)


@pytest.mark.parametrize("nothing", [[], [[]]])
def test_training_on_nothing_is_an_error_and_so_is_predicting_after_it(nothing):
    crf = CRF()
    with pytest.raises(PicrfError, match="no tokens to train on"):
        crf.fit(nothing, nothing)
    with pytest.raises(PicrfError, match="no model yet"):
        crf.predict([[{"word": "fever"}]])


def test_a_truncated_model_is_an_error(training, tmp_path):
    path = tmp_path / "crf.picrf"
    CRF(model_filename=path).fit(*training)
    whole = path.read_bytes()
    for length in (0, 5, 12, 40, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(PicrfError, match=r"crf\.picrf: .*(damaged|no model)"):
            CRF(model_filename=path).predict(training[0])


def test_sequences_of_one_length_still_give_a_list_each(crf):
    X = [[{"word": "fever"}, {"word": "and"}]] * 3
    for result in (crf.predict(X), crf.predict_marginals(X)):
        assert [type(each) for each in result] == [list] * 3
        assert np.asarray(result).shape == (3,)


@pytest.mark.parametrize("odd", ["a\nb", "a --> b: 1", "a\0b", "", "\udcff", "💊"])
def test_any_character_may_be_in_a_feature_or_a_label(odd):
    X, y = [[{"w": odd}, {"w": "a"}]], [[odd, "a"]]
    crf = pickle.loads(pickle.dumps(CRF().fit(X, y)))
    assert crf.state_features_.keys() == {(f"w:{odd}", odd), ("w:a", "a")}
    assert crf.transition_features_.keys() == {(odd, "a")}
    assert crf.predict(X) == y


def test_nothing_is_left_in_the_temp_folder_by_a_process_that_dies(crf, tmp_path):
    script = """
import os, pickle, picrf
crf = picrf.CRF().fit([[{"w": "fever"}, {"w": "and"}]], [["B-symptom", "O"]])
again = pickle.loads(pickle.dumps(crf))
print(again.predict_single([{"w": "fever"}]), again.size_ > 0, flush=True)
os._exit(0)
"""
    folders = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(tmp_path))
    command = [sys.executable, "-c", script]
    result = subprocess.run(command, env=os.environ | folders, capture_output=True, text=True)
    assert result.stdout.strip() == "['B-symptom'] True"
    assert not list(tmp_path.iterdir())
