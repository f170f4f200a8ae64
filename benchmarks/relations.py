"""Relations on MACCROBAT's MODIFY, as the tables of docs/relations.md

python -m benchmarks.relations folds        given the gold entities, on the training part alone
python -m benchmarks.relations test         the same on the test part
python -m benchmarks.relations end-to-end   with a CRF's entities, on the test part
python -m benchmarks.relations time         one sentence of ever more entities
"""

import argparse
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import picrf
from benchmarks.corpora import DATA
from picrf._documents import entity_key, tidy_entities
from picrf._evaluation.results import Scores
from picrf._model.file import new_record
from picrf._model.model import pipeline_of
from picrf._model.pipeline import Pipeline
from picrf._options import Options
from picrf._stages.gold import choose_types
from picrf._stages.relations.stage import Relations
from picrf._stages.stage import Stage
from picrf._stages.training import Training

LABEL = "MODIFY"
ROWS = {
    "All": None,
    "Doses to drugs": ("Dosage", "Medication"),
    "Values to tests": ("Lab_value", "Diagnostic_procedure"),
}
FOLDS = 4

Link = tuple[str | int, tuple[int, int, str], tuple[int, int, str]]
"""A note's id, and the start, end and type of a source and of its target."""
Finder = Callable[[picrf.Document], Iterable[picrf.Entity]]


def stage_alone(
    kind: type[Stage],
    documents: Sequence[picrf.Document],
    threads: int = 1,
    after: picrf.Model | None = None,
    **given: Any,
) -> picrf.Model:
    """A model of one stage, which may follow those of another model. The stage learns from gold
    entities, so it is the same as if it were trained with a CRF."""
    options, record = Options.of(**given), new_record()
    types = choose_types(documents, options.types)
    stage = kind.fit(Training(documents, types, options, options, threads, record=record))
    assert stage
    earlier = pipeline_of(after).stages if after else ()
    return picrf.Model(Pipeline(options, record, (*earlier, stage)))


def relations_alone(documents: Sequence[picrf.Document], **given: Any) -> picrf.Model:
    return stage_alone(Relations, documents, **{"relations": LABEL, **given})


def links(documents: Iterable[picrf.Document], find: Finder = lambda d: d.entities) -> set[Link]:
    return {
        (document.id, entity_key(entity), entity_key(relation.target))
        for document in documents
        for entity in tidy_entities(find(document))
        for relation in entity.relations
        if relation.label == LABEL
    }


def rates(gold: set[Link], found: set[Link], types: tuple[str, str] | None) -> Scores:
    wanted, given = (
        {link for link in side if types in (None, (link[1][2], link[2][2]))}
        for side in (gold, found)
    )
    return Scores.of(len(wanted & given), len(given), len(wanted))


def scores(gold: set[Link], found: set[Link]) -> Iterator[str]:
    yield "| | Gold | Precision | Recall | F1 |\n|---|---|---|---|---|"
    for name, types in ROWS.items():
        row = rates(gold, found, types)
        yield f"| {name} | {row.gold:,} | {row.precision:.3f} | {row.recall:.3f} | {row.f1:.3f} |"


def cross_validated(documents: Sequence[picrf.Document]) -> set[Link]:
    found = set[Link]()
    for fold in range(FOLDS):
        model = relations_alone([d for n, d in enumerate(documents) if n % FOLDS != fold])
        found |= links(documents[fold::FOLDS], model.annotate)
    return found


def times(model: picrf.Model) -> Iterator[str]:
    yield "| Entities | Seconds |\n|---|---|"
    piece = "aspirin 100 mg, "
    for count in (10_000, 20_000, 40_000, 80_000):
        starts = range(0, len(piece) * count // 2, len(piece))
        entities = [picrf.Entity(at, at + 7, "Medication") for at in starts]
        entities += [picrf.Entity(at + 8, at + 14, "Dosage") for at in starts]
        document = picrf.Document(0, piece * len(starts), entities)
        runs = []
        for _ in range(3):
            start = time.perf_counter()
            model.annotate(document)
            runs.append(time.perf_counter() - start)
        yield f"| {count:,} | {min(runs):.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("table", choices=["folds", "test", "end-to-end", "time"])
    parser.add_argument("--model", type=Path, help="end-to-end: keep the model here, or reuse it")
    parser.add_argument("--types", help="end-to-end: learn only these entity types")
    parser.add_argument("--threads", type=int, help="for the CRF (default: every CPU)")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the corpora")
    arguments = parser.parse_args()
    logging.getLogger("picrf").setLevel(logging.ERROR)

    training = picrf.read(arguments.data / "maccrobat/train")
    if arguments.table == "folds":
        print(*scores(links(training), cross_validated(training)), sep="\n")
        return
    if arguments.table == "time":
        print(*times(relations_alone(training)), sep="\n")
        return
    test = picrf.read(arguments.data / "maccrobat/test")
    if arguments.table == "test":
        print(*scores(links(test), links(test, relations_alone(training).annotate)), sep="\n")
        return
    if arguments.model and arguments.model.exists():
        model = picrf.load(arguments.model)
    else:
        model = picrf.train(
            training, relations=[LABEL], types=arguments.types, threads=arguments.threads
        )
        if arguments.model:
            model.save(arguments.model)
    print(*scores(links(test), links(test, model.tag)), sep="\n")
    print(f"\nF1 of the entities: {picrf.evaluate(model, test).f1:.3f}")


if __name__ == "__main__":
    main()
