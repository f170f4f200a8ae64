"""The peers' jobs. Each imports only what it needs, since some are timed as a whole process."""

import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby
from statistics import mean
from typing import Any

import pycrfsuite

from benchmarks import tagging, tutorial
from benchmarks.corpora import FIVE_TYPES, types_of
from benchmarks.speed.job import Figures, Meter, Run
from picrf import Document

Sentence = tuple[list[str], list[str]]

_OFFSETS = range(-2, 3)

_TRIVIAL_SCRIPT = """
import numba

@numba.njit(cache=True)
def double(number):
    return 2 * number

double(1)
"""


@cache
def _said_by(word: str | None) -> list[list[str]]:
    """The attributes of `set2` that a word, or the edge, gives from each offset."""
    if word is None:
        return [[f"edge{offset}"] for offset in _OFFSETS]
    lower = word.lower()
    kinds = (
        "A" if c.isupper() else "a" if c.islower() else "0" if c.isdigit() else c for c in word
    )
    far = [f"w={lower}", "shape=" + "".join(kind for kind, _ in groupby(kinds))]
    near = [*far, f"p2={lower[:2]}", f"p3={lower[:3]}", f"s2={lower[-2:]}", f"s3={lower[-3:]}"]
    return [[f"{n}{each}" for each in (near if abs(n) < 2 else far)] for n in _OFFSETS]


def _set2(words: Sequence[str]) -> list[list[str]]:
    said = list(map(_said_by, [None, None, *words, None, None]))
    windows = zip(*(said[n:] for n in range(len(_OFFSETS))), strict=False)
    return [["bias", *a[0], *b[1], *c[2], *d[3], *e[4]] for a, b, c, d, e in windows]


def _trainer(sentences: Iterable[Sentence], **settings: Any) -> Any:
    settings = {"c2": 0.05, "feature.possible_transitions": True, **settings}
    trainer = pycrfsuite.Trainer("lbfgs", settings, verbose=False)
    for words, tags in sentences:
        trainer.append(_set2(words), tags)
    return trainer


def optimise(run: Run, corpus: str) -> Figures:
    """The whole process from file to saved model, and `Trainer.train` inside it."""
    model = str(run.folder / "set2.crfsuite")
    trainer = _trainer(run.columns(corpus, "train"))
    meter = Meter()
    trainer.train(model)
    figures = {**meter.read(), "process": time.time() - run.launched}

    from picrf import read

    tagger, gold, found = pycrfsuite.Tagger(), read(run.column_file(corpus, "test")), []
    tagger.open(model)
    for document in gold:
        assert document.tokens
        spans = zip(document.tokens.starts, document.tokens.ends, strict=True)
        found.append(tagging.decoded(spans, tagger.tag(_set2(document.tokens.columns[0]))))
    features = {a for words, _ in run.columns(corpus, "train") for t in _set2(words) for a in t}
    last = trainer.logparser.last_iteration
    return {
        **figures,
        "features": len(features),
        "iterations": last["num"],
        "loss": last["loss"],
        "f1": tagging.f1(gold, found),
    }


def _as_picrf_sees(documents: Iterable[Document]) -> list[Sentence]:
    from picrf._text.tokens import sentences

    return [s for each in documents for s in tagging.tagged(each, sentences(each.text), FIVE_TYPES)]


def iteration(run: Run) -> Figures:
    trainer = _trainer(_as_picrf_sees(run.documents("MACCROBAT-5", "train")), max_iterations=30)
    trainer.train(str(run.folder / "set2.crfsuite"))
    # The first iteration has the longest line search.
    return {"iteration": mean(each["time"] for each in trainer.logparser.iterations[1:])}


def cross_validate(run: Run, timed_folds: int) -> Figures:
    """`Trainer.train` alone, on the first of picrf's ten folds, scaled to all ten."""
    from picrf._evaluation.folds import assign

    documents, seconds = run.documents("MACCROBAT-5", "train", "test"), []
    folds = assign(documents, 10, None, 0)
    for held_out in range(1, timed_folds + 1):
        kept = [each for each, fold in zip(documents, folds, strict=True) if fold != held_out]
        trainer = _trainer(_as_picrf_sees(kept))
        meter = Meter()
        trainer.train(str(run.folder / "set2.crfsuite"))
        seconds.append(meter.read()["seconds"])
    return {"seconds": 10 * mean(seconds)}


def train(run: Run, corpus: str) -> Figures:
    """The tutorial, reading included. The model is kept for the jobs that tag."""
    import sklearn_crfsuite  # noqa: F401

    types, path = types_of(corpus), str(run.folder / f"{corpus}.crfsuite")
    meter = Meter()
    crf = tutorial.train(run.documents(corpus, "train"), types, model_filename=path)
    return {**meter.read(), "f1": tutorial.f1(crf, run.documents(corpus, "test"), types)}


def tag(run: Run) -> Figures:
    return _tagging(run, run.texts_to_tag())


def tag_notes(run: Run) -> Figures:
    return _tagging(run, [each.text for each in run.documents("MACCROBAT", "train", "test")])


def _tagging(run: Run, texts: list[str]) -> Figures:
    from sklearn_crfsuite import CRF

    crf = CRF(model_filename=str(run.folder / "MACCROBAT-5.crfsuite"))
    tutorial.tag(crf, "Fever and chest pain were treated with aspirin.")
    meter = Meter()
    entities = sum(len(tutorial.tag(crf, text)) for text in texts)
    return {**meter.read(), "entities": entities}


def start_up(run: Run) -> Figures:
    script = run.folder / "trivial.py"
    if not script.exists():
        script.write_text(_TRIVIAL_SCRIPT)
        subprocess.run([sys.executable, script], check=True)
    meter = Meter()
    subprocess.run([sys.executable, script], check=True)
    return {"seconds": meter.read()["seconds"]}
