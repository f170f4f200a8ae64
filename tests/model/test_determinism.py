import multiprocessing
import os
import pickle
import random
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

import picrf
from picrf._crf import objective
from picrf._optimize import lbfgs
from picrf._runtime.threads import thread_count


def saved(model, folder):
    model.save(folder / "model.picrf")
    return (folder / "model.picrf").read_bytes()


@pytest.mark.parametrize("options", [{}, {"c1": 0.1, "model_type": "second-order"}], ids=str)
def test_the_model_is_the_same_on_any_threads(notes, options, tmp_path, monkeypatch):
    monkeypatch.setattr(objective, "_CELLS_IN_A_BLOCK", 2**12)  # So that there is work to share.
    monkeypatch.setattr(lbfgs, "_PIECE", 2**12)
    models = [picrf.train(notes, threads=n, max_iterations=25, **options) for n in (1, 2, 5)]
    assert len({saved(model, tmp_path) for model in models}) == 1


def test_the_model_is_the_same_in_any_process_and_folder(notes, cli, tmp_path):
    models = set()
    for n in ("1", "2", "5"):
        picrf.write(notes, tmp_path / f"{n}.jsonl")
        environment = {"OPENBLAS_NUM_THREADS": n, "PYTHONHASHSEED": n}
        cli("train", tmp_path / f"{n}.jsonl", "-o", tmp_path / n, "--threads", n, env=environment)
        models.add((tmp_path / n).read_bytes())
    assert len(models) == 1


def test_the_order_in_which_types_are_named_changes_no_byte(notes, tmp_path):
    spellings = (["test", "symptom"], {"symptom", "test"}, "symptom, test")
    models = [picrf.train(notes[:10], types=types, threads=1) for types in spellings]
    assert len({saved(model, tmp_path) for model in models}) == 1


@pytest.mark.parametrize("threads", [1, 3])
def test_a_note_is_tagged_the_same_alone_or_in_any_batch(model, texts, threads, monkeypatch):
    monkeypatch.setattr("picrf._model.model._BATCH_NOTES", 13)
    monkeypatch.setattr("picrf._crf.decoding._CELLS_AT_ONCE", 1000)
    notes = [*texts, "", " ", "\u0301fever", " ".join(texts[0].split() * 20)]
    alone = {note: model.tag(note) for note in notes}
    batch = random.Random(0).choices(notes, k=150)
    assert all(alone[text] for text in texts)
    assert list(model.tag_many(batch, threads=threads)) == [alone[note] for note in batch]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: "\ufeff" + text,
    ],
    ids=["CRLF", "NFD", "BOM"],
)
def test_how_a_note_was_saved_changes_only_its_offsets(model, texts, change):
    for text in texts:
        changed, expected = change(text), model.tag(text)
        entities = model.tag(changed)
        assert [(e.start, e.end, e.label, e.confidence) for e in entities] == [
            (len(change(text[: e.start])), len(change(text[: e.end])), e.label, e.confidence)
            for e in expected
        ]
        assert all(entity.text == changed[entity.start : entity.end] for entity in entities)


def test_threads_may_share_a_model(model, texts):
    expected, cold = [model.tag(text) for text in texts], pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(cold.tag, texts * 6)) == expected * 6


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_process_may_fork_after_using_threads(notes, texts):
    def work():
        model = picrf.train(notes[:10], threads=2, max_iterations=5)
        return list(model.tag_many(texts, threads=2))

    expected = work()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(work() != expected), daemon=True
    )
    child.start()
    child.join(timeout=120)
    assert child.exitcode == 0


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system has no CPU affinity")
def test_threads_default_to_the_cpus_that_the_process_may_use():
    allowed = os.sched_getaffinity(0)
    assert thread_count(None) == len(allowed)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert thread_count(None) == 1
    finally:
        os.sched_setaffinity(0, allowed)
