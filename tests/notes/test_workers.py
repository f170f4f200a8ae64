"""`picrf tag` and `picrf.patients` give the same when worker processes tag the notes."""

import json
import logging
from itertools import chain
from pathlib import Path

import pytest
from chunks import read_table

import picrf
from picrf._demo import training_notes
from picrf._runtime import processes

NOTES = [
    {"id": n, "text": note.text, "meta": {"patient_id": n % 7, "note_date": "2024-03-12"}}
    for n, note in enumerate(training_notes()[:40])
]


@pytest.fixture
def by_workers(monkeypatch, caplog):
    """The caller never helps, as otherwise it would finish so short a job alone."""
    answered = []

    def by_a_worker(work, items, cores, pool_of):
        with pool_of(1) as pool:
            for item in items:
                answered.append(pool.submit(work, item).result())
                yield answered[-1]
            assert pool._started[0].poll() is None

    def turn_on():
        monkeypatch.setattr(processes, "map_in_order", by_a_worker)
        return answered

    caplog.set_level(logging.INFO, "picrf")
    monkeypatch.setattr("picrf._job.chunks._CHUNK_NOTES", 10)
    return turn_on


@pytest.fixture
def notes(tmp_path):
    path = tmp_path / "notes.jsonl"
    path.write_text("".join(chain(*((json.dumps(note), "\n") for note in NOTES))))
    return path


@pytest.mark.parametrize("format", ["jsonl", "omop", "parquet"])
def test_a_workers_chunks_are_the_callers_own(tag, notes, by_workers, format):
    tag(notes, "--to", format, "-o", "alone", "--threads", "1")
    answered = by_workers()
    assert "worker" not in tag(notes, "--to", format, "-o", "shared", "--threads", "2").err
    assert len(answered) == 3
    assert Path("shared").read_bytes() == Path("alone").read_bytes()
    assert format != "parquet" or len(read_table(format, Path("shared").read_bytes())) > 100


def test_the_table_of_patients_is_the_same(notes, by_workers, caplog):
    asked = {"about": "hypertension,aspirin", "patient_column": "patient_id"}
    alone = picrf.patients("starter", notes, threads=1, **asked)
    answered = by_workers()
    assert picrf.patients("starter", notes, threads=2, **asked).equals(alone)
    assert len(answered) == 3
    assert len(alone) == 7
    assert "worker" not in caplog.text
