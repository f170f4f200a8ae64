"""Models that CRFsuite wrote. python-crfsuite's own tagger is the oracle."""

import pickle
import random
import struct
from collections import Counter
from itertools import chain

import pytest

from picrf import CRF, PicrfError

pycrfsuite = pytest.importorskip("pycrfsuite")

ADDRESSES = [
    "123 Main St. Suite 100 Chicago, IL",
    "PO Box 4410, Springfield MO 65801-4410",
    "1600 N.W. Lake Shore Drive Apt #7B, Portland, Oregon 97209",
    "Corner of 5th Ave & Elm Street",
    "Mercy Hospital, Bldg 2, 77 1/2 County Road 12 East",
    "RR 3 Box 19",
    "서울",
]


def trained(path, X, y, algorithm="lbfgs", **parameters):
    trainer = pycrfsuite.Trainer(algorithm, parameters, verbose=False)
    for sequence, labels in zip(X, y, strict=True):
        trainer.append(sequence, labels)
    trainer.train(str(path))
    return path


def assert_tags_as_crfsuite(crf, path, X):
    theirs = pycrfsuite.Tagger()
    theirs.open(str(path))
    assert crf.classes_ == theirs.labels()
    for sequence, labels, rows in zip(X, crf.predict(X), crf.predict_marginals(X), strict=True):
        assert labels == crf.predict_single(sequence) == theirs.tag(sequence)
        for token, row in enumerate(rows):
            wanted = {label: theirs.marginal(label, token) for label in theirs.labels()}
            assert row == pytest.approx(wanted, abs=1e-4)
    return theirs


@pytest.mark.parametrize("every_pair", [False, True])
@pytest.mark.parametrize("algorithm", ["lbfgs", "l2sgd", "ap", "pa", "arow"])
def test_each_algorithms_model_tags_the_same(training, unseen, tmp_path, algorithm, every_pair):
    pairs = dict.fromkeys(["feature.possible_states", "feature.possible_transitions"], every_pair)
    path = trained(tmp_path / "model", *training, algorithm, **pairs)
    X = [*unseen[0], list(chain(*unseen[0])), [{"word": "unheard"}, {}]]
    crf = CRF(model_filename=path)
    theirs = assert_tags_as_crfsuite(crf, path, X)
    info = theirs.info()  # It prints six decimals.
    assert crf.state_features_ == pytest.approx(info.state_features, rel=1e-6, abs=1e-6)
    assert crf.transition_features_ == pytest.approx(info.transitions, rel=1e-6, abs=1e-6)


def test_usaddresss_model_tags_the_same():
    usaddress = pytest.importorskip("usaddress")
    X = [usaddress.tokens2features(usaddress.tokenize(address)) for address in ADDRESSES]
    crf = CRF(model_filename=usaddress.MODEL_PATH)
    assert crf.predict_single(X[0])[:3] == ["AddressNumber", "StreetName", "StreetNamePostType"]
    assert_tags_as_crfsuite(crf, usaddress.MODEL_PATH, X)


@pytest.mark.parametrize("c1", [3, 1e6], ids=["some weights left", "none left"])
def test_a_model_that_l1_has_thinned(training, unseen, tmp_path, c1):
    path = trained(tmp_path / "model", *training, c1=c1)
    assert_tags_as_crfsuite(CRF(model_filename=path), path, unseen[0])


def test_it_outlives_its_file_in_a_pickle_and_leaves_the_file_alone(training, unseen, tmp_path):
    path = trained(tmp_path / "model", *training)
    before, crf = path.read_bytes(), CRF(model_filename=path)
    marginals, pickled = crf.predict_marginals(unseen[0]), pickle.dumps(crf)
    assert path.read_bytes() == before
    path.unlink()
    assert pickle.loads(pickled).predict_marginals(unseen[0]) == marginals


def test_the_file_inside_sklearn_crfsuites_pickle_opens(training, unseen):
    peer = pickle.loads(pickle.dumps(pytest.importorskip("sklearn_crfsuite").CRF().fit(*training)))
    path = peer.modelfile.name
    assert_tags_as_crfsuite(CRF(model_filename=path), path, unseen[0])


def test_a_model_trained_on_nothing_is_refused(tmp_path):
    with pytest.raises(PicrfError, match="has 0 labels"):
        CRF(model_filename=trained(tmp_path / "model", [], [])).predict([])


def test_every_offset_and_count_in_the_header_is_checked(training, tmp_path):
    path = trained(tmp_path / "model", *training)
    whole = path.read_bytes()
    for place in (4, 8, 12, *range(20, 48, 4)):
        (right,) = struct.unpack_from("<I", whole, place)
        for wrong in (right + 1, right + 4, 2**31, 2**32 - 1):
            path.write_bytes(whole[:place] + struct.pack("<I", wrong) + whole[place + 4 :])
            with pytest.raises(PicrfError, match=r"model: .*Copy it again"):
                CRF(model_filename=path).predict([])


def damaged(whole, draw):
    data, place = bytearray(whole), draw.randrange(len(whole))
    match draw.randrange(5):
        case 0:
            del data[place:]
        case 1:
            data[place : place + draw.randrange(9)] = draw.randbytes(draw.randrange(9))
        case 2:
            for _ in range(draw.choice([1, 30])):
                data[draw.randrange(len(data))] ^= 1 << draw.randrange(8)
        case _:  # Most of the file is empty hash tables, so aim at the numbers that are in use.
            place = draw.choice([n for n in range(len(data) - 3) if data[n]])
            number = draw.choice([0, 1, 7, draw.randrange(len(data)), 2**31, 2**32 - 1])
            struct.pack_into("<I", data, place, number)
    return data


def test_a_thousand_damaged_copies_are_refused_or_give_sound_answers(training, unseen, tmp_path):
    path = trained(tmp_path / "model", *training)
    whole, draw, X, outcomes = path.read_bytes(), random.Random(0), unseen[0][:3], Counter()
    for _ in range(1000):
        path.write_bytes(damaged(whole, draw))
        crf = CRF(model_filename=path)
        try:
            labels, marginals = crf.predict(X), crf.predict_marginals(X)
        except PicrfError:
            outcomes["refused"] += 1
            continue
        outcomes["opened"] += 1
        assert path.stat().st_size >= len(whole)
        assert set(chain(*labels)) <= set(crf.classes_)
        assert all(sum(row.values()) == pytest.approx(1) for row in chain(*marginals))
    assert min(outcomes["refused"], outcomes["opened"]) > 100
