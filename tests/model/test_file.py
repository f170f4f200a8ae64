"""Saving and loading. Kernels check no bounds, so loading must let no bad index through."""

import copy
import pickle
import random

import numpy as np
import pytest

import picrf
from picrf import PicrfError
from picrf._model import pipeline_of
from picrf._runtime import container

TEXT = "CC: 복통으로 시행한 CT상 appendicitis. aspirin 100mg\n복통 없음"


@pytest.fixture(scope="module")
def data(notes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    (folder / "terms.txt").write_text("aspirin\n복통\n", encoding="utf-8")
    model = picrf.train(notes[:36], dictionary=folder / "terms.txt", threads=1)
    model.save(folder / "model")
    return (folder / "model").read_bytes()


@pytest.fixture
def load(tmp_path):
    def load(data):
        (tmp_path / "ner.picrf").write_bytes(data)
        return picrf.load(tmp_path / "ner.picrf")

    return load


def refused_or_sound(load, data):
    """Whether the model was refused. If not, all that can be done with it must work."""
    try:
        model = load(data)
    except PicrfError as error:
        message = str(error)
    else:
        assert all(0 <= entity.confidence <= 1 for entity in model.tag(TEXT))
        assert model.readings(TEXT, 2)
        assert model.describe()
        tagger = pipeline_of(model).stage("tagger")
        for n in (*range(len(tagger.names.parts))[:2], len(tagger.names.parts) - 1):
            assert n < 0 or tagger.names.name(n, tagger.emitter.extractor.templates)
        assert pickle.dumps(model)
        return False
    assert "ner.picrf: the model is damaged" in message or "Upgrade picrf" in message
    return True


def test_a_loaded_model_is_the_saved_one(model, texts, tmp_path):
    model.save(tmp_path / "first")
    loaded = picrf.load(str(tmp_path / "first"))
    loaded.save(tmp_path / "second")
    assert list(loaded.tag_many(texts)) == list(model.tag_many(texts))
    assert loaded.describe() == model.describe()
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_a_model_holds_no_path(data, tmp_path_factory):
    assert tmp_path_factory.getbasetemp().name.encode() not in data
    assert b"terms.txt" in data


def test_a_thousand_truncated_or_bit_flipped_models_are_each_refused(data, load):
    choose = random.Random(0)
    for place in [
        *range(50),
        *range(len(data) - 50, len(data)),
        *choose.sample(range(len(data)), 400),
    ]:
        flipped = bytearray(data)
        flipped[place] ^= 1 << choose.randrange(8)
        for broken in (data[:place], flipped):
            with pytest.raises(PicrfError, match=r"ner\.picrf: (not a picrf model|the model)"):
                load(broken)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: b"", "not a picrf model"),
        (lambda data: pickle.dumps({}), "not a picrf model"),
        (lambda data: data + b"\n", "damaged"),
        (lambda data: data[:8] + b"\xff" + data[9:], "Upgrade picrf"),
    ],
)
def test_a_file_that_is_not_this_kind_of_model_is_named(data, load, change, message):
    with pytest.raises(PicrfError, match=message):
        load(change(data))


@pytest.mark.parametrize("name", ["missing", "."])
def test_a_path_that_cannot_be_read_is_named(tmp_path, name):
    with pytest.raises(PicrfError, match="cannot be read"):
        picrf.load(tmp_path / name)


@pytest.mark.parametrize(
    "change",
    [
        lambda header: header["versions"].update(tokenizer=99),
        lambda header: header["versions"].update(features=99),
        lambda header: header["options"].update(a_later_option=True),
        lambda header: header["options"].update(model_type="a-later-type"),
        lambda header: header["stages"][0]["templates"].append("later.view[0]"),
        lambda header: header["stages"][1].update(version=99),
        lambda header: header["stages"].append({"name": "later", "version": 1}),
    ],
)
def test_a_model_from_a_later_release_asks_for_an_upgrade(data, load, change):
    header, arrays = container.unpack(data)
    change(header)
    with pytest.raises(PicrfError, match="Upgrade picrf"):
        load(container.pack(header, arrays))


def changed_arrays(array):
    yield from (array[:-1], array[:0], np.concatenate([array, array]), array[::-1])
    yield from (array.astype(np.float64), array.reshape(array.size, 1))
    if array.dtype.kind == "f":
        extremes = [np.nan, np.inf, -3e38, 9e11, -9e11]
    else:
        limits = np.iinfo(array.dtype)
        extremes = [limits.min, limits.max, min(int(array.max(initial=0)) + 1, limits.max), 0]
    for value in extremes if array.size else ():
        for place in (0, array.size // 2, -1, slice(None)):
            changed = array.copy()
            changed.flat[place] = value
            yield changed


def test_arrays_out_of_range_under_a_valid_checksum(data, load):
    header, arrays = container.unpack(data)
    for name, array in arrays.items():
        refusals = [
            refused_or_sound(load, container.pack(header, arrays | {name: changed}))
            for changed in changed_arrays(array)
        ]
        assert any(refusals), name
        assert refused_or_sound(
            load, container.pack(header, {n: a for n, a in arrays.items() if n != name})
        )


def places(value, path=()):
    keys = (
        value
        if isinstance(value, dict)
        else range(len(value))[:2]
        if isinstance(value, list)
        else ()
    )
    for key in keys:
        yield (*path, key)
        yield from places(value[key], (*path, key))


def test_odd_headers_under_a_valid_checksum(data, load):
    header, arrays = container.unpack(data)
    odd = [
        None,
        -1,
        10**30,
        "",
        "ab",
        [],
        [[]],
        {"a": 1},
        "dictionary2.exact[0]",
        "dictionary0.exact[0]",
    ]
    refusals = []
    for *path, last in places(header):
        for value in odd:
            inner = changed = copy.deepcopy(header)
            for key in path:
                inner = inner[key]
            inner[last] = value
            refusals.append(refused_or_sound(load, container.pack(changed, arrays)))
    assert any(refusals)
