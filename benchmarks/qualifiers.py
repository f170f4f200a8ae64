"""The tables of docs/qualifiers.md

python -m benchmarks.qualifiers kit       the cues on the ConText kit
python -m benchmarks.qualifiers learned   MACCROBAT-5's POLARITY NEG, given the gold entities
python -m benchmarks.qualifiers time      bulk tagging with and without cues, and ever longer notes
"""

import argparse
import json
import logging
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from typing import Any

import picrf
from benchmarks.corpora import DATA, FIVE_TYPES, Inputs
from picrf._demo import training_notes
from picrf._documents import tidy_entities
from picrf._evaluation.results import Scores
from picrf._model.file import new_record
from picrf._model.pipeline import Pipeline
from picrf._options import Options
from picrf._stages import stage_class
from picrf._stages.gold import choose_types
from picrf._stages.training import Training

FOLDS = 4
RUNS = 3

Pairs = list[tuple[picrf.Entity, picrf.Entity]]
"""Gold entities, each with the same one as a model describes it."""


def without_tagger(documents: Sequence[picrf.Document], **given: Any) -> picrf.Model:
    """Attributes are learned from gold entities, so they are the same as with a CRF."""
    options, record = Options.of(**{"cues": True, **given}), new_record()
    types = choose_types(documents, options.types)
    training = Training(documents, types, options, options, 1, record=record)
    for name in ("qualifiers", "attributes"):
        if stage := stage_class(name).fit(training):
            training.stages.append(stage)
    return picrf.Model(Pipeline(training.options, record, tuple(training.stages)))


def paired(model: picrf.Model, documents: Sequence[picrf.Document]) -> Pairs:
    return [pair for d in documents for pair in zip(d.entities, model.annotate(d), strict=True)]


def rates(pairs: Pairs, gold_name: str, name: str) -> Scores:
    wanted, given = (
        [pair[side].attributes.get(key) in ("true", "NEG") for pair in pairs]
        for side, key in enumerate((gold_name, name))
    )
    return Scores.of(sum(map(min, wanted, given)), sum(given), sum(wanted))


def kit(inputs: Inputs) -> Iterator[str]:
    """The kit also calls allergies and relatives' diseases historical, so that score omits them."""
    documents = picrf.read(inputs.data / "context-kit/sentences.jsonl")
    pairs = paired(picrf.assemble(cues=True), documents)
    not_own = re.compile("allerg|family history", re.IGNORECASE)
    is_own = [
        not (not_own.search(d.text) or "family" in d.entities[0].attributes) for d in documents
    ]
    yield "| | Gold | Precision | Recall | F1 |\n|---|---|---|---|---|"
    for name in ("negated", "historical", "hypothetical"):
        kept = [n for n in range(len(pairs)) if name != "historical" or is_own[n]]
        row = rates([pairs[n] for n in kept], name, name)
        cells = (f"{x:.3f}" for x in (row.precision, row.recall, row.f1))
        yield f"| `{name}` | {row.gold} | {' | '.join(cells)} |"


def wrapped(document: picrf.Document, width: int) -> picrf.Document:
    """Spaces become line breaks, so the offsets hold."""
    line = re.compile(rf"(.{{1,{width}}})(?:$|( ))", re.MULTILINE)
    text = line.sub(lambda found: found[1] + "\n" * bool(found[2]), document.text)
    return picrf.Document(
        document.id, text, [replace(e, text="", relations=()) for e in document.entities]
    )


def learned(inputs: Inputs, dev: bool) -> Iterator[str]:
    """With `dev`, by cross-validation on the training part."""
    training, *test = (
        [replace(d, entities=tidy_entities(d.entities, FIVE_TYPES)) for d in documents]
        for documents in (
            inputs.documents("MACCROBAT", part) for part in ("train", "test")[: 2 - dev]
        )
    )
    splits = [(training, *test)]
    if dev:
        splits = [
            ([d for n, d in enumerate(training) if n % FOLDS != fold], training[fold::FOLDS])
            for fold in range(FOLDS)
        ]
    rows: dict[str, tuple[int | None, dict[str, Any]]] = {
        "Cues alone": (None, {}),
        "Learned from 10 notes, without cues": (10, {"attributes": "POLARITY", "cues": False}),
        "Learned from 10 notes": (10, {"attributes": "POLARITY"}),
        "Learned, without cues": (None, {"attributes": "POLARITY", "cues": False}),
        "Learned": (None, {"attributes": "POLARITY"}),
    }
    yield "| | Clean | Wrapped at 72 |\n|---|---|---|"
    for title, (count, options) in rows.items():
        clean, hard = Pairs(), Pairs()
        for notes, scored in splits:
            model = without_tagger(notes[:count], **options)
            clean += paired(model, scored)
            hard += paired(model, [wrapped(document, 72) for document in scored])
        name = options.get("attributes", "negated")
        cells = (f"{rates(pairs, 'POLARITY', name).f1:.3f}" for pairs in (clean, hard))
        yield f"| {title} | {' | '.join(cells)} |"


def cpu_time() -> float:
    spent = os.times()
    return time.process_time() + spent.children_user + spent.children_system


def fastest(*jobs: Callable[[], object]) -> list[float]:
    """The jobs take turns, so that the machine's moods fall on all alike."""
    times = [[] for _ in jobs]
    for _ in range(RUNS):
        for job, own in zip(jobs, times, strict=True):
            start = cpu_time()
            job()
            own.append(cpu_time() - start)
    return [min(own) for own in times]


def times(inputs: Inputs, saved: Path | None) -> Iterator[str]:
    if saved and saved.exists():
        english = picrf.load(saved)
    else:
        english = picrf.train(inputs.documents("MACCROBAT", "train"), types=FIVE_TYPES)
        if saved:
            english.save(saved)
    jobs = {
        "MACCROBAT-5": (english, [d.text for d in inputs.documents("MACCROBAT", "train")] * 6),
        "The demo's notes": (
            picrf.train(training_notes()),
            [d.text for d in training_notes()] * 150,
        ),
    }
    yield "| Cues add | `tag_many` | `picrf tag` |\n|---|---|---|"
    for title, (model, texts) in jobs.items():
        models = [picrf.assemble(model, cues=cues) for cues in (False, True)]
        with TemporaryDirectory() as folder:
            pairs = (
                fastest(*(in_python(each, texts) for each in models)),
                fastest(*(as_command(each, texts * 8, Path(folder)) for each in models)),
            )
        cells = (f"{own / without - 1:.0%} of {without:.2f} s" for without, own in pairs)
        yield f"| {title} | {' | '.join(cells)} |"

    cues, counts = picrf.assemble(cues=True), (10_000, 20_000, 40_000, 80_000)
    yield f"\n| Copies, in one note | {' | '.join(f'{n:,}' for n in counts)} |"
    yield "|---" * (1 + len(counts)) + "|"
    for piece in ("fever, no ", "fever (-/", "fever 없고 "):
        notes = [repeated(piece, count) for count in counts]
        seconds = fastest(*(lambda note=note: cues.annotate(note) for note in notes))
        yield f"| `{piece!r}` | {' | '.join(f'{each:.3f}' for each in seconds)} |"


def in_python(model: picrf.Model, texts: Sequence[str]) -> Callable[[], object]:
    return lambda: sum(map(len, model.tag_many(texts, threads=1)))


def as_command(model: picrf.Model, texts: Sequence[str], folder: Path) -> Callable[[], object]:
    saved, notes = folder / f"{model.options.cues}.picrf", folder / "notes.jsonl"
    model.save(saved)
    notes.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    command = [sys.executable, "-m", "picrf", "tag", saved, notes, "--threads", "1"]
    return partial(subprocess.run, command, check=True, stdout=DEVNULL, stderr=DEVNULL)


def repeated(piece: str, count: int) -> picrf.Document:
    starts = range(0, len(piece) * count, len(piece))
    return picrf.Document(0, piece * count, [picrf.Entity(at, at + 5, "symptom") for at in starts])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("table", choices=["kit", "learned", "time"])
    parser.add_argument("--dev", action="store_true", help="learned: do not read the test part")
    parser.add_argument("--model", type=Path, help="time: keep MACCROBAT-5's here, or reuse it")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the corpora")
    arguments = parser.parse_args()
    logging.getLogger("picrf").setLevel(logging.ERROR)
    inputs = Inputs(arguments.data, Path())
    tables = {
        "kit": kit(inputs),
        "learned": learned(inputs, arguments.dev),
        "time": times(inputs, arguments.model),
    }
    print(*tables[arguments.table], sep="\n")


if __name__ == "__main__":
    main()
