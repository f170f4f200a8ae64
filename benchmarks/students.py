"""Learning from unlabelled notes and from older models: python -m benchmarks.students

The rows with a teacher download an encoder, and take some minutes each.
"""

import argparse
import json
import logging
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

import picrf
from benchmarks.corpora import DATA, FIVE_TYPES, Inputs
from picrf import Document

DISTILBERT = "distilbert/distilbert-base-uncased"
MBERT = "google-bert/bert-base-multilingual-cased"


class Rows:
    """Each public method prints some rows."""

    def __init__(self, inputs: Inputs, folder: Path) -> None:
        self._inputs, self._folder = inputs, folder

    def klue(self) -> None:
        training, test = self._inputs.split("KLUE", dev=False)
        self._taught("KLUE, 800", training[:800], test, training[800:], MBERT)

    def maccrobat(self) -> None:
        training, test = self._inputs.split("MACCROBAT-5", dev=False)
        notes = self._inputs.data / "e3c-unlabelled" / "notes.jsonl"
        self._taught("MACCROBAT-5", training, test, notes, DISTILBERT, types=FIVE_TYPES)

    def bc5cdr(self) -> None:
        training, test = self._inputs.split("BC5CDR", dev=False)
        rest = training[100:] + self._inputs.documents("BC5CDR", "dev")
        self._taught("BC5CDR, 100", training[:100], test, rest, DISTILBERT)

    def ncbi(self) -> None:
        training, test = self._inputs.split("NCBI", dev=False)
        older = {corpus: self._model_of(corpus) for corpus in ("BC5CDR", "KLUE")}
        for count in (200, 500):
            self._row(f"NCBI, {count}, alone", training[:count], test)
            for corpus, path in older.items():
                self._row(f"NCBI, {count}, from {corpus}", training[:count], test, start_from=path)

    def sizes(self) -> None:
        training, test = self._inputs.split("JNLPBA", dev=False)
        teacher = {"teacher": DISTILBERT, "unlabelled": self._saved(training[200:600])}
        older = {"start_from": self._model_of("BioNLP13CG")}
        ways: dict[int, dict[str, dict[str, Any]]] = {
            20: {"from BioNLP13CG": older, "student": teacher},
            200: {"from BioNLP13CG": older, "student": teacher},
            2000: {},
        }
        for count, choices in ways.items():
            for name, options in {"alone": {}, **choices}.items():
                self._row(f"JNLPBA, {count}, {name}", training[:count], test, **options)

    def _taught(
        self,
        name: str,
        training: list[Document],
        test: list[Document],
        notes: Path | list[Document],
        encoder: str,
        **options: Any,
    ) -> None:
        path = notes if isinstance(notes, Path) else self._saved(notes)
        alone = self._row(f"{name}, alone", training, test, **options)
        student = self._row(
            f"{name}, student", training, test, teacher=encoder, unlabelled=path, **options
        )
        ratio = median(_tagging(student, test) / _tagging(alone, test) for _ in range(15))
        print(f"| {name}, the student's time to tag, against alone | | | {ratio:.2f}× |")
        self._row(f"{name}, with the encoder", training, test, encoder=encoder, **options)

    def _row(
        self, name: str, training: list[Document], test: list[Document], **options: Any
    ) -> picrf.Model:
        began = time.perf_counter()
        model = picrf.train(training, **options)
        seconds, result = time.perf_counter() - began, picrf.evaluate(model, test)
        error = result.calibration.expected_error
        print(f"| {name} | {result.f1:.3f} | {error:.3f} | {seconds:.1f} s |", flush=True)
        return model

    def _model_of(self, corpus: str) -> Path:
        picrf.train(self._inputs.documents(corpus, "train")).save(self._folder / corpus)
        return self._folder / corpus

    def _saved(self, documents: Sequence[Document]) -> Path:
        lines = (json.dumps({"text": document.text}) + "\n" for document in documents)
        (self._folder / "notes.jsonl").write_text("".join(lines), "utf-8")
        return self._folder / "notes.jsonl"


def _tagging(model: picrf.Model, documents: list[Document]) -> float:
    began = time.thread_time()
    list(model.tag_many(documents, threads=1))
    return time.thread_time() - began


def main() -> None:
    names = [name for name in vars(Rows) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", default=names, choices=names)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the corpora")
    arguments = parser.parse_args()
    logging.getLogger("picrf").setLevel(logging.ERROR)
    print("| | F1 | Calibration error | Training |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        rows = Rows(Inputs(arguments.data, Path()), Path(folder))
        for name in arguments.rows:
            getattr(rows, name)()


if __name__ == "__main__":
    main()
