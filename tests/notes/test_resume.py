import itertools
import json
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from picrf._demo import training_notes
from picrf._io.tables.rows import BLOCK_ROWS
from picrf._job import job
from picrf._job.chunks import _CHUNK_NOTES
from picrf._job.journal import journal_of

LINES = [line for note in training_notes() for line in note.text.splitlines()]


def records(count, start=0):
    notes = ({"id": n, "text": LINES[n % len(LINES)]} for n in range(start, start + count))
    return "".join(json.dumps(note) + "\n" for note in notes).encode()


def contents(path):
    if path.is_dir():
        return {file.name: file.read_bytes() for file in path.iterdir()}
    return path.read_bytes()


@pytest.fixture
def interrupt(tag, monkeypatch):
    """Leave a run that a bad record stopped after 3 chunks of 10 notes, and mend the record."""
    monkeypatch.setattr("picrf._job.chunks._CHUNK_NOTES", 10)

    def run(*flags):
        Path("in.jsonl").write_bytes(records(35) + b"bad\n" + records(10, 36))
        assert "The same command resumes it" in tag("in.jsonl", *flags, fails=True).err
        Path("in.jsonl").write_bytes(records(46))

    return run


@pytest.mark.parametrize(
    "format", ["jsonl", "csv", "omop", "conll", "html", "xlsx", "parquet", "brat", "label-studio"]
)
def test_a_resumed_run_writes_what_an_unbroken_one_does(tag, interrupt, format):
    interrupt("--to", format, "-o", "out", "--threads", "3")
    assert not Path("out").exists()
    resumed = tag("in.jsonl", "--to", format, "-o", "out", "--threads", "1")
    unbroken = tag("in.jsonl", "--to", format, "-o", "whole")
    assert "Resumed after 30 notes" in resumed.err
    assert resumed.err.splitlines()[-1] == unbroken.err.splitlines()[-1]
    assert contents(Path("out")) == contents(Path("whole"))
    assert not list(Path().glob("*.partial"))


@pytest.mark.parametrize(
    ("name", "change", "kept"),
    [
        ("out.tagged.partial", lambda data: data[:-1], 20),
        ("out.tagged.partial", lambda data: data + b'{"id": 30, "te', 30),
        ("out.tagged.partial", lambda data: data.replace(b'"id": 12', b'"id": 21'), 10),
        ("out.journal.partial", lambda data: data[:-3], 20),
        ("out.journal.partial", lambda data: b"\0" * len(data), 0),
        ("in.jsonl", lambda data: data.replace(b'12, "text": "', b'12, "text": "a'), 10),
        ("in.jsonl", lambda data: records(20), 20),
    ],
)
def test_only_what_is_whole_and_still_true_is_kept(tag, interrupt, name, change, kept):
    interrupt("-o", "out")
    Path(name).write_bytes(change(Path(name).read_bytes()))
    messages = tag("in.jsonl", "-o", "out").err
    assert (f"Resumed after {kept} " in messages) if kept else ("Resumed" not in messages)
    assert Path("out").read_bytes() == tag("in.jsonl").out


@pytest.mark.parametrize(
    "flags", [["--threshold", "0.9"], ["--no-text"], ["--to", "doccano"], ["--readings", "2"]]
)
def test_other_settings_start_afresh(tag, interrupt, flags):
    interrupt("-o", "out")
    assert "Resumed" not in tag("in.jsonl", "-o", "out", *flags).err
    assert Path("out").read_bytes() == tag("in.jsonl", *flags).out


def test_the_rate_leaves_out_what_an_earlier_run_did(tag, interrupt, monkeypatch):
    interrupt("-o", "out")
    remarks = []
    recording = nullcontext(lambda done, remark: remarks.append(remark))
    monkeypatch.setattr(job, "progress", lambda title, total: recording)
    monkeypatch.setattr(job, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    tag("in.jsonl", "-o", "out")
    assert remarks[2:] == ["30 notes, resuming", "40 notes, 10 a second", "46 notes, 8 a second"]


def test_a_second_run_to_the_same_output_is_refused(tag):
    with journal_of(Path("out")):
        assert "another run is writing it" in tag("-", "-o", "out", fails=True).err
        assert Path("out.journal.partial").exists()


def test_three_kills_lose_and_double_no_note(tag, model_path):
    def notes(chunks):
        return b"bad\n" + records(chunks * _CHUNK_NOTES + BLOCK_ROWS + 100)

    flags = ["-", "--format", "jsonl", "-o", "out.gz", "--set-aside", "bad", "--threads", "1"]
    journal = Path("out.gz.journal.partial")
    for chunks in (1, 2, 3):
        command = [sys.executable, "-m", "picrf", "tag", model_path, *flags]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
            process.stdin.write(notes(chunks))
            process.stdin.flush()
            deadline = time.monotonic() + 300
            while not journal.exists() or journal.read_bytes().count(b"\n") < chunks:
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.02)
            process.kill()
            process.wait()
        assert not Path("out.gz").exists()
    assert "Resumed after" in tag(*flags, stdin=notes(4)).err
    resumed = {path: path.read_bytes() for path in Path().glob("[!.]*")}
    assert "Resumed" not in tag(*flags, stdin=notes(4)).err
    assert resumed == {path: path.read_bytes() for path in (Path("out.gz"), Path("bad"))}
