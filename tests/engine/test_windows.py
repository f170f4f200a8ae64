"""A long sequence in windows, against the same sequence whole, which the oracle checks."""

import tracemalloc

import numpy as np
import pytest
from engine.twins import Twins, every_model
from numpy.testing import assert_allclose, assert_array_equal
from running import demo_model

from picrf._crf import decoding, windows
from picrf._crf.decoding import decode
from picrf._demo import training_notes

THRESHOLDS = pytest.mark.parametrize("threshold", [None, 0.02], ids=["best path", "candidates"])


def small_windows(monkeypatch, overlap):
    """A window's core is twice as long as the overlap."""
    for module in (decoding, windows):
        monkeypatch.setattr(module, "OVERLAP", overlap)
    monkeypatch.setattr(decoding, "_CELLS_AT_ONCE", 1000)
    monkeypatch.setattr(decoding, "_MOST_CELLS", 1000)


def assert_windows_change_nothing(twins, sequences, threshold, monkeypatch):
    arguments = twins.chain, twins.scheme, *twins.batch(sequences), threshold
    spans, probabilities = decode(*arguments)
    small_windows(monkeypatch, 64)
    in_windows = decode(*arguments)
    assert_array_equal(in_windows[0], spans)
    assert_allclose(in_windows[1], probabilities, rtol=0, atol=2e-5)
    return spans


@every_model
@THRESHOLDS
@pytest.mark.parametrize("size", [2, 100])
def test_windows_give_the_whole_sequences_spans(model_type, scheme, threshold, size, monkeypatch):
    twins = Twins(model_type, scheme, np.random.default_rng(size), size)
    sequences = twins.emissions([3, 641, 256, 257, 1, 1, 384, 400])
    spans = assert_windows_change_nothing(twins, sequences, threshold, monkeypatch)
    assert len(spans) > 100


@THRESHOLDS
@pytest.mark.parametrize("seed", range(4))
def test_the_precursor_is_remembered_across_windows_with_no_entity(threshold, seed, monkeypatch):
    twins = Twins("precursor", "bioes", np.random.default_rng(seed), 1)
    (emissions,) = twins.emissions([3000])
    emissions[5:-5, twins.crf.columns.index("O")] += 5000
    spans = assert_windows_change_nothing(twins, [emissions], threshold, monkeypatch)
    assert ((spans[:, 1] < 5) | (spans[:, 0] >= 2995)).all()
    assert (spans[:, 0] >= 2995).any()


def one_sentence(notes):
    return " ".join(note.text for note in notes).translate(dict.fromkeys(b".!?\n", " "))


def test_a_note_with_no_sentence_break_gets_the_same_entities(monkeypatch):
    note = one_sentence(training_notes()[:30])
    whole = demo_model().tag(note)
    small_windows(monkeypatch, 32)
    in_windows = demo_model().tag(note)
    assert len(whole) > 100
    assert [(e.start, e.end, e.label) for e in in_windows] == [
        (e.start, e.end, e.label) for e in whole
    ]
    assert [e.confidence for e in in_windows] == pytest.approx(
        [e.confidence for e in whole], abs=1e-4
    )


def test_the_default_model_holds_no_emissions_or_marginals_for_a_whole_note(monkeypatch):
    """The emissions alone would take over 160 bytes a token more."""
    model, tokens = demo_model(), 200_000
    small_windows(monkeypatch, 1024)
    model.tag("1-" * 5000)
    tracemalloc.start()
    try:
        model.tag("1-" * (tokens // 2))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 120 * tokens


@THRESHOLDS
@pytest.mark.parametrize("lengths", [[100_000], [6250] * 16], ids=["one sequence", "sixteen"])
def test_few_rows_are_asked_for_at_once(lengths, threshold, monkeypatch):
    twins, asked = Twins("precursor", "bioes", np.random.default_rng(0), 2), []
    emissions, bounds = twins.batch(twins.emissions(lengths))

    class Watched:
        def __getitem__(self, rows):
            asked.append(rows.stop - rows.start)
            return emissions[rows]

    small_windows(monkeypatch, 2000)
    decode(twins.chain, twins.scheme, Watched(), bounds, threshold)
    assert max(asked) <= 8000
