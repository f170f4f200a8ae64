"""picrf's jobs."""

import string
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import picrf
from benchmarks.corpora import FIVE_TYPES, types_of
from benchmarks.speed.job import Figures, Meter, Run
from picrf import Document
from picrf._demo import training_notes
from picrf._model import pipeline_of
from picrf._model.training import fit
from picrf._optimize.lbfgs import Settings
from picrf._options import Options
from picrf._stages.tagger import problem
from picrf._text.tokens import tokenize

_LIKE_CRFSUITE: dict[str, Any] = {
    "model_type": "first-order",
    "features": "set2",
    "scheme": "iob2",
    "c2": 0.05,
}
_PICRF = (sys.executable, "-m", "picrf")
_LONG_SEQUENCE_TOKENS = 100_000
_ITERATIONS = 100


def _warm_up() -> None:
    """Load the compiled code."""
    notes = training_notes()
    for max_iterations in (None, 2):
        picrf.train(notes, threads=1, max_iterations=max_iterations).tag(notes[0])


def warm_up(run: Run) -> Figures:
    _warm_up()
    return {}


def optimise(run: Run, corpus: str, threads: int, tighter: int = 1) -> Figures:
    """From the moment that the features are made to the finished model."""
    _warm_up()
    documents, meters = picrf.read(run.column_file(corpus, "train")), []
    collect = problem.collect

    def collect_and_start(*arguments: Any) -> Any:
        found = collect(*arguments)
        meters.append(Meter())
        return found

    def rule(*arguments: Any, **named: Any) -> Settings:
        usual = Settings(*arguments, **named)
        return replace(usual, epsilon=usual.epsilon / tighter, delta=usual.delta / tighter)

    with patch.multiple(problem, collect=collect_and_start, Settings=rule):
        model, summary = fit(documents, Options(**_LIKE_CRFSUITE, keep_tokens=True), threads)
    (meter,) = meters
    return {
        **meter.read(),
        "features": len(pipeline_of(model).stage("tagger").emitter.keys),
        "iterations": summary.iterations,
        "loss": summary.loss,
        "f1": picrf.evaluate(model, picrf.read(run.column_file(corpus, "test"))).f1,
    }


def whole_process(run: Run, corpus: str) -> Figures:
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in _LIKE_CRFSUITE.items()]
    flags += ["--keep-tokens", "--threads=2", "-o", str(run.folder / "process.picrf")]
    return {"process": _timed(*_PICRF, "train", run.column_file(corpus, "train"), *flags)}


def train(run: Run, corpus: str, threads: int) -> Figures:
    """All defaults, from file to saved model. The model is kept for the jobs that tag."""
    _warm_up()
    meter = Meter()
    model = picrf.train(run.documents(corpus, "train"), types=types_of(corpus), threads=threads)
    model.save(run.folder / f"{corpus}.picrf")
    figures = meter.read()
    return {**figures, "f1": picrf.evaluate(model, run.documents(corpus, "test")).f1}


def tag(run: Run, threads: int, cues: bool = True) -> Figures:
    texts = run.texts_to_tag()
    return {**_tagging(run, iter(texts), threads, cues), "tokens": len(tokenize(texts))}


def tag_notes(run: Run, cues: bool = True) -> Figures:
    texts = [document.text for document in run.documents("MACCROBAT", "train", "test")]
    model = _cold_model(run, cues)
    meter = Meter()
    for text in texts:
        model.tag(text)
    return meter.read()


def iteration(run: Run, model_type: str) -> Figures:
    _warm_up()
    settings = {**_LIKE_CRFSUITE, "model_type": model_type, "max_iterations": _ITERATIONS}
    options = Options(**settings, types=FIVE_TYPES)
    summary = fit(run.documents("MACCROBAT-5", "train"), options, 1)[1]
    return {"iteration": summary.seconds_per_iteration}


def cross_validate(run: Run) -> Figures:
    _warm_up()
    documents = run.documents("MACCROBAT-5", "train", "test")
    meter = Meter()
    picrf.compare(documents, types=FIVE_TYPES, folds=10, threads=2)
    return meter.read()


def train_at_scale(run: Run, every: int, long_sequence: bool) -> Figures:
    """On each `every`-th document of JNLPBA. Reading is left out, as it would hide the rest."""
    _warm_up()
    documents = run.documents("JNLPBA", "train")[::every]
    if long_sequence:
        documents = _with_a_long_sequence(documents, run)
    meter = Meter()
    picrf.train(documents, threads=1)
    return meter.read()


def tag_at_scale(run: Run, copies: int, long_sequence: bool) -> Figures:
    """Each copy of the texts has its alphabet rotated, so that its words are new to the cache.
    The first is rotated too, since unknown words give the reranker more candidates."""
    documents = [Document(n, text) for n, text in enumerate(run.texts_to_tag())]
    if long_sequence:
        documents = _with_a_long_sequence(documents, run)
    texts, letters = [document.text.encode() for document in documents], string.ascii_lowercase
    rotations = [
        bytes.maketrans(letters.encode(), (letters[n:] + letters[:n]).encode())
        for n in range(1, copies + 1)
    ]
    return _tagging(run, (text.translate(to).decode() for to in rotations for text in texts), 1)


def start_up(run: Run) -> Figures:
    note = run.folder / "note.txt"
    note.write_text(run.documents("MACCROBAT", "test")[0].text, "utf-8")
    return {"seconds": _timed(*_PICRF, "tag", run.folder / "MACCROBAT-5.picrf", note)}


def _cold_model(run: Run, cues: bool = True) -> picrf.Model:
    """The default model for MACCROBAT-5, with its code loaded and its word cache empty."""
    path = run.folder / "MACCROBAT-5.picrf"
    picrf.load(path).tag("Fever and chest pain were treated with aspirin.")
    return picrf.load(path) if cues else picrf.assemble(path, cues=False)


def _tagging(run: Run, texts: Iterator[str], threads: int, cues: bool = True) -> Figures:
    model = _cold_model(run, cues)
    meter = Meter()
    entities = sum(map(len, model.tag_many(texts, threads=threads)))
    return {**meter.read(), "entities": entities}


def _with_a_long_sequence(documents: list[Document], run: Run) -> list[Document]:
    """The same tokens, with the first documents run together as one sentence."""
    length = _LONG_SEQUENCE_TOKENS // (20 if run.quick else 1)
    count = int(tokenize(documents).note_bounds.searchsorted(length))
    text, entities = "", []
    for document in documents[:count]:
        entities += [
            replace(each, start=each.start + len(text), end=each.end + len(text), text="")
            for each in document.entities
        ]
        text += document.text.translate(str.maketrans(".?!\n", ",,, ")) + " "
    assert len(tokenize([text], rules=2).sequence_bounds) == 2
    return [Document("long", text, entities), *documents[count:]]


def _timed(*command: object) -> float:
    """The seconds that a process takes."""
    began = time.perf_counter()
    result = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8")
    if result.returncode:
        sys.exit(result.stderr)
    return time.perf_counter() - began
