"""A new stage needs a class and an entry in `STAGES`, and nothing else."""

import pickle
import sys
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest

import picrf
from picrf._runtime.container import take
from picrf._stages import STAGES
from picrf._stages.spans import Categorical
from picrf._stages.stage import Stage


@dataclass(frozen=True)
class Lengths(Stage):
    """Marks the entities that have more tokens than the training notes' median."""

    name = "lengths"
    attribute_names = ("long",)
    median: np.ndarray

    @classmethod
    def fit(cls, training):
        _, spans = training.examples()
        return cls(np.median(spans.last - spans.first, keepdims=True).astype(np.int32))

    def apply(self, tokens, spans):
        marks = np.where(spans.last - spans.first > self.median, 0, -1).astype(np.int32)
        return spans.with_attributes({"long": Categorical(marks, ["true"])})

    def to_stored(self):
        return {}, {"median": self.median}

    @classmethod
    def from_stored(cls, header, arrays, options):
        return cls(take(arrays, "median", np.int32, 1))


def test_a_toy_stage_fits_saves_loads_and_changes_the_result(notes, texts, tmp_path, monkeypatch):
    monkeypatch.setitem(STAGES, "lengths", "toy:Lengths")
    monkeypatch.setitem(sys.modules, "toy", SimpleNamespace(Lengths=Lengths))
    model = picrf.train(notes[:20], threads=1)
    model.save(tmp_path / "model")
    tagged = list(model.tag_many(texts))
    assert {e.attributes.get("long") for some in tagged for e in some} == {"true", None}
    assert model.describe()["stages"][-1] == "lengths"
    for copy in picrf.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert list(copy.tag_many(texts)) == tagged

    monkeypatch.delitem(STAGES, "lengths")
    with pytest.raises(picrf.PicrfError, match="Upgrade picrf"):
        picrf.load(tmp_path / "model")
