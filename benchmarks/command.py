"""Measure `picrf tag` as a whole process, and print the table as Markdown.

    python -m benchmarks.command [ROW...] [--repeats N] [--folder DIR]

Run it from the checkout, on Linux, with the machine idle. `medspacy` needs medspaCy.
The sides of a ratio take turns, and the result is the median of their ratios.
"""

import argparse
import csv
import filecmp
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from multiprocessing import get_context
from operator import truediv
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from pyarrow.parquet import ParquetWriter

import picrf
from benchmarks import million
from benchmarks.corpora import DATA, FIVE_TYPES, Inputs
from benchmarks.speed.report import machine
from picrf._demo import training_notes
from picrf._io.notes.files import Notes
from picrf._io.notes.options import NoteOptions
from picrf._job.job import Job
from picrf._outputs.formats import Output, format_of
from picrf._runtime.processes import ProcessPool

RELEASE = "268d19d"
"""The commit of version 0.2."""
COPIES = 10
MEDSPACY_NOTES = 5000
OUTPUTS = {"CSV": "csv", "Parquet": "parquet", "JSON Lines": "jsonl"}
CORES = 16

_ROOT = Path(__file__).resolve().parents[1]
_PICRF = (sys.executable, "-m", "picrf")

Row = tuple[str, str, str, str]
"""The work, picrf's figure, what it is against, and the result."""


@dataclass
class Bench:
    """The model and the notes that rows share, each made when it is first needed."""

    inputs: Inputs
    repeats: int
    short_notes: int

    def path(self, name: str) -> Path:
        return self.inputs.folder / name

    def table(self, name: str, header: Iterable[str], rows: Iterable[Iterable[object]]) -> Path:
        with self.path(name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return self.path(name)

    @cached_property
    def model(self) -> Path:
        """The default model for MACCROBAT-5."""
        documents = self.inputs.documents("MACCROBAT-5", "train")
        picrf.train(documents, types=FIVE_TYPES).save(self.path("maccrobat.picrf"))
        return self.path("maccrobat.picrf")

    @cached_property
    def texts(self) -> list[str]:
        return self.inputs.texts_to_tag()

    @cached_property
    def notes(self) -> Path:
        return self.table("notes.csv", ("id", "text"), enumerate(self.texts * COPIES))

    @cached_property
    def one_note(self) -> Path:
        return self.table("one.csv", ("id", "text"), enumerate(self.texts[:1]))

    @cached_property
    def release(self) -> Path:
        """The source tree of version 0.2."""
        command = ["git", "archive", f"--prefix={RELEASE}/", RELEASE, "src"]
        if not self.path(RELEASE).exists():
            archive = subprocess.check_output(command, cwd=_ROOT)
            subprocess.run(["tar", "-x"], input=archive, cwd=self.inputs.folder, check=True)
        return self.path(RELEASE)

    def tag(self, notes: Path, output: str, threads: int) -> tuple[object, ...]:
        return ("tag", self.model, notes, "-o", self.path(output), "--threads", threads)


def formats(bench: Bench) -> Iterator[Row]:
    """The command, less its start-up on one note, against `tag_many` and against one thread."""
    times = defaultdict(list)
    for _ in range(bench.repeats):
        with get_context("spawn").Pool(1) as fresh:  # Here, the collector would walk the corpora.
            seconds, entities = fresh.apply(_tag_many, (bench.model, bench.texts * COPIES))
        times["tag_many"].append(seconds)
        for name, suffix in OUTPUTS.items():
            start_up = _timed(*_PICRF, *bench.tag(bench.one_note, f"one-out.{suffix}", 2))
            for threads in (2, 1):
                _remove(bench.path(f"out.{suffix}"))
                whole = _timed(*_PICRF, *bench.tag(bench.notes, f"out.{suffix}", threads))
                times[name, threads].append(whole - start_up)
        if _rows_in(bench.path("out.csv")) != entities:
            sys.exit("The command and tag_many found different numbers of entities.")
    for name in OUTPUTS:
        ours, work = times[name, 2], f"{COPIES * len(bench.texts):,} notes, CSV to {name}"
        many, alone = times["tag_many"], times[name, 1]
        yield work, _shown(ours), f"`tag_many`, {_shown(many)}", f"{_ratio(ours, many)} as long"
        yield work, _shown(ours), f"One thread, {_shown(alone)}", f"{_ratio(alone, ours)} faster"


def serial(bench: Bench) -> Iterator[Row]:
    """What more cores cannot share: all that the first process does when it tags nothing itself.
    That is reading, passing chunks to a worker and back, the journal and the file. Parquet's
    encoder is left out, as it runs beside all that, without the GIL, and in less time."""
    output, runs = bench.path("out.parquet"), []
    for _ in range(bench.repeats):
        with get_context("spawn").Pool(1) as fresh:
            runs.append(fresh.apply(_own_time, (bench.model, bench.notes, output)))
    own, whole = map(list, zip(*runs, strict=True))
    share = median(map(truediv, own, whole))
    yield (
        "CPU time of CSV to Parquet that is serial",
        f"{_shown(own)}, {share:.1%}",
        f"All of it, {_shown(whole)}",
        f"{1 / (share + (1 - share) / CORES):.1f}× on {CORES} cores, predicted",
    )


def first_run(bench: Bench) -> Iterator[Row]:
    """One note, with no compiled code on disk. Version 0.2 has no starter."""
    note, ours, theirs = bench.path("first.txt"), [], []
    note.write_text("고혈압으로 amlodipine 5 mg 복용 중. No fever. Hb 9.2 g/dL", "utf-8")
    older = _ROOT / "tests" / "model" / "saved" / "format-2.picrf"
    for _ in range(bench.repeats):
        for times, model, tree in ((ours, "starter", _ROOT), (theirs, older, bench.release)):
            with TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
                times.append(_timed(*_PICRF, "tag", model, note, tree=tree))
    work, result = "The first `picrf tag`, compiling included", f"{_ratio(ours, theirs)} as long"
    yield work, _shown(ours), f"Version 0.2, {_shown(theirs)}", result


def short_notes(bench: Bench) -> Iterator[Row]:
    """Whole processes, once. Each side trains its own default model on the demo's notes."""
    count = bench.short_notes
    notes, corpus = map(bench.path, ("short.jsonl", "demo.jsonl"))
    million.write_notes(notes, count)
    picrf.write(training_notes(), corpus)
    times, model, output = [], bench.path("demo.picrf"), bench.path("short-out.jsonl")
    for tree in (_ROOT, bench.release):
        _timed(*_PICRF, "train", corpus, "-o", model, tree=tree)
        os.sync()  # Or the run would wait for earlier files to reach the disk.
        _remove(output)
        times.append([_timed(*_PICRF, "tag", model, notes, "-o", output, "--threads=2", tree=tree)])
    _remove(output)
    ours, theirs = times
    work = f"{count:,} short notes, JSON Lines, whole process"
    yield work, _shown(ours), f"Version 0.2, {_shown(theirs)}", f"{_ratio(theirs, ours)} faster"


def medspacy(bench: Bench) -> Iterator[Row]:
    """From MACCROBAT-5's training mentions as a list of terms to a table with qualifiers, on one
    thread. picrf's time is that of `assemble` and `tag --wide` together."""
    labels = {  # `x-ray` and `x ray` are one term, and may have only one label.
        re.sub(r"\W", "", term := " ".join(entity.text.lower().split())): (term, entity.label)
        for document in bench.inputs.documents("MACCROBAT-5", "train")
        for entity in document.entities
        if entity.label in FIVE_TYPES and len(entity.text) > 2 and not entity.fragments
    }
    terms = bench.table("terms.csv", ("term", "label"), labels.values())
    texts = (bench.texts * 2)[: len(bench.texts) if bench.inputs.quick else MEDSPACY_NOTES]
    notes = bench.table("fewer.csv", ("id", "text"), enumerate(texts))
    model, tables = bench.path("terms.picrf"), [bench.path("ours.csv"), bench.path("theirs.csv")]
    assemble = (*_PICRF, "assemble", "--always", terms, "-o", model)
    _timed(*assemble)  # In case there is anything to compile.
    tag = (*_PICRF, "tag", model, notes, "-o", tables[0], "--wide", "--threads=1")
    ours, theirs = [], []
    for repeat in range(bench.repeats):
        _remove(tables[0])
        ours.append(_timed(*assemble) + _timed(*tag))
        if repeat == bench.repeats // 2:  # Once, as it takes minutes.
            job = sys.executable, "-m", "benchmarks.medspacy_job"
            theirs.append(_timed(*job, terms, notes, tables[1]))
    yield (
        f"{len(labels):,} terms and their qualifiers in {len(texts):,} notes, whole job",
        f"{_shown(ours)}, {_rows_in(tables[0]):,} rows",
        f"medspaCy, {_shown(theirs)}, {_rows_in(tables[1]):,} rows",
        f"{_ratio(theirs * len(ours), ours)} faster",
    )


def resume(bench: Bench) -> Iterator[Row]:
    """A run on two threads that is killed three times, against an unbroken one on one thread."""
    unbroken, resumed = bench.path("unbroken.csv"), bench.path("resumed.csv")
    _timed(*_PICRF, *bench.tag(bench.notes, unbroken.name, 1))
    _remove(resumed)
    arguments, partial = bench.tag(bench.notes, resumed.name, 2), Path(f"{resumed}.tagged.partial")
    for share in million.KILLS:
        million.kill_at(share * unbroken.stat().st_size, partial, *arguments)
    _timed(*_PICRF, *arguments)
    result = "The same bytes" if filecmp.cmp(unbroken, resumed, False) else "**Other bytes**"
    work = f"CSV to CSV, killed {len(million.KILLS)} times and resumed"
    yield work, f"{resumed.stat().st_size:,} bytes", "An unbroken run", result


ROWS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "formats": formats,
    "serial": serial,
    "first-run": first_run,
    "million": short_notes,
    "medspacy": medspacy,
    "resume": resume,
}


def _tag_many(path: Path, texts: list[str]) -> tuple[float, int]:
    """On two threads, with the code loaded and the word cache empty."""
    picrf.load(path).tag(texts[0])
    model, began = picrf.load(path), time.perf_counter()
    entities = sum(map(len, model.tag_many(texts, threads=2)))
    return time.perf_counter() - began, entities


def _own_time(model: Path, notes: Path, output: Path) -> tuple[float, float]:
    """This process's CPU seconds for a job: when a worker tags every chunk, and when it does."""

    def seconds(threads: int) -> float:
        _remove(output)
        wanted = Output(*format_of(output, None))
        job = Job(model, Notes([notes], NoteOptions()), wanted, None, threads)
        began = time.process_time()
        job.run(output, None)
        return time.process_time() - began

    def by_one_worker(work: Any, chunks: Iterator[Any], *_: object) -> Iterator[Any]:
        first = next(chunks)
        with ProcessPool(work, first, 1) as pool:
            yield from (pool.submit(work, chunk).result() for chunk in chain([first], chunks))

    def encode(*arguments: Any, real: Any = ParquetWriter.write_table) -> None:
        began = time.thread_time()
        real(*arguments)
        encoding.append(time.thread_time() - began)

    encoding: list[float] = []
    picrf.load(model).tag("Fever was treated with aspirin 100 mg.")
    whole = seconds(1)
    with (
        patch("picrf._job.job.map_on_cores", by_one_worker),
        patch.object(ParquetWriter, "write_table", encode),
    ):
        return seconds(2) - sum(encoding), whole


def _timed(*command: object, tree: Path = _ROOT) -> float:
    """The seconds that a process takes, with the picrf of that source tree."""
    settings = {"PYTHONPATH": str(tree / "src"), "PYTHONDONTWRITEBYTECODE": ""}
    began = time.perf_counter()
    result = subprocess.run(
        list(map(str, command)), cwd=_ROOT, env=os.environ | settings, capture_output=True
    )
    if result.returncode:
        sys.exit(result.stderr.decode()[-2000:])
    return time.perf_counter() - began


def _remove(output: Path) -> None:
    """With what a broken run has left, from which the next would resume."""
    for path in output.parent.glob(f"{output.name}*"):
        path.unlink()


def _rows_in(table: Path) -> int:
    with table.open(encoding="utf-8", newline="") as file:
        return sum(1 for _ in csv.reader(file)) - 1


def _shown(seconds: list[float]) -> str:
    """The median, and half the range."""
    spread = f" ±{(max(seconds) - min(seconds)) / 2 / median(seconds):.0%}" if seconds[1:] else ""
    return f"{median(seconds):.1f} s{spread}"


def _ratio(above: list[float], below: list[float]) -> str:
    return f"{median(a / b for a, b in zip(above, below, strict=True)):.2f}×"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.command", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", help=f"any of {', '.join(ROWS)}; by default all")
    add("--repeats", type=int, default=3, metavar="N", help="runs of a row (default 3)")
    add("--notes", type=int, default=1_000_000, metavar="N", help="for the row million")
    add("--quick", action="store_true", help="use a twentieth of each corpus, as a smoke test")
    add("--data", type=Path, default=DATA, help="the folder of the corpora")
    add("--folder", type=Path, default=Path("build/command"), help="needs about 2 GB")
    arguments = parser.parse_args()
    for name in set(arguments.rows) - ROWS.keys():
        parser.error(f"there is no row {name}. Choose from: {', '.join(ROWS)}")
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder. Name the corpora's folder with --data")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    inputs = Inputs(arguments.data.resolve(), arguments.folder.resolve(), arguments.quick)
    bench = Bench(inputs, arguments.repeats, arguments.notes)
    print("| Work | picrf | Against | Result |\n|---|---|---|---|", flush=True)
    for name in arguments.rows or ROWS:
        for row in ROWS[name](bench):
            print(f"| {' | '.join(row)} |", flush=True)
    print(f"\n{machine()}")


if __name__ == "__main__":
    main()
