"""How many planted mistakes `check --suspects` finds: python -m benchmarks.suspects

Of MACCROBAT-5's training entities, 3% are deleted and 1% retyped at random. The corpus's other
types are hidden from the ranking, and serve only to say what the other suspects are.
"""

import argparse
import logging
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.corpora import DATA, FIVE_TYPES, Inputs
from picrf import Document
from picrf._checks.notes import Note
from picrf._checks.suspects import Suspect, held_out_predictions, rank
from picrf._documents import tidy_entities
from picrf._evaluation.descriptions import Annotations
from picrf._evaluation.matching import identity
from picrf._options import Options

DELETED, RETYPED = 0.03, 0.01
FIRST = 100

Place = tuple[str, int, int]
"""A note's name, and offsets."""


def corrupted(documents: Sequence[Document], seed: int) -> tuple[list[Note], set[Place]]:
    chance = random.Random(seed)
    notes, planted = [], set()
    for document in documents:
        entities = []
        for entity in tidy_entities(document.entities, FIVE_TYPES):
            draw = chance.random()
            if draw >= DELETED + RETYPED:
                entities.append(entity)
                continue
            planted.add((str(document.id), entity.start, entity.end))
            if draw >= DELETED:
                others = [name for name in FIVE_TYPES if name != entity.label]
                entities.append(replace(entity, label=chance.choice(others)))
        notes.append(Note(replace(document, entities=entities), 0, str(document.id), None, True))
    return notes, planted


def by_confidence(notes: Sequence[Note], predicted: Annotations) -> list[Place]:
    """The baseline: the predictions that are not annotated, the most confident first."""
    differing = [
        (entity.confidence, (note.name, entity.start, entity.end))
        for note, found in zip(notes, predicted, strict=True)
        for entity in found
        if identity(entity) not in map(identity, note.entities)
    ]
    return [place for _, place in sorted(differing, reverse=True)]


def in_the_original(suspect: Suspect, original: Document) -> str:
    span = suspect.span
    covered = any(each.start < span.end and span.start < each.end for each in original.entities)
    if suspect.kind == "missed":
        return "missed, within an entity of a hidden type" if covered else "missed"
    return suspect.kind


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="of the corruption. 100 to 112 chose the ranking")
    add("--quote", action="store_true", help="print the suspects that were not planted")
    add("--threads", type=int, help="for training (default: every CPU)")
    add("--data", type=Path, default=DATA, help="the folder of the corpora")
    arguments = parser.parse_args()
    logging.getLogger("picrf").setLevel(logging.ERROR)
    documents = Inputs(arguments.data, Path()).documents("MACCROBAT-5", "train")
    originals = {str(document.id): document for document in documents}
    notes, planted = corrupted(documents, arguments.seed)
    predicted = held_out_predictions(notes, Options(), arguments.threads)

    first = rank(notes, predicted, Options())[:FIRST]
    others = [s for s in first if (s.note.name, s.span.start, s.span.end) not in planted]
    baseline = planted.intersection(by_confidence(notes, predicted)[:FIRST])
    print(f"Planted: {len(planted)}. Among the first {FIRST} suspects: {len(first) - len(others)}.")
    print(f"By confidence alone: {len(baseline)}. The other suspects:")
    kinds = [in_the_original(suspect, originals[suspect.note.name]) for suspect in others]
    for kind, count in Counter(kinds).most_common():
        print(f"{count:4} {kind}")
    backed = sum(suspect.as_suggested > suspect.as_annotated for suspect in others)
    print(f"In {backed} of them, the corpus more often annotates the phrase as suggested.")
    for kind, suspect in zip(kinds, others, strict=True) if arguments.quote else ():
        print(kind, suspect.span.label, suspect.as_suggested, suspect.as_annotated, suspect.quote)


if __name__ == "__main__":
    main()
