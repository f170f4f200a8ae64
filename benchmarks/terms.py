"""A list of a million terms, as the table of docs/terms.md

python -m benchmarks.terms

The list holds MEDIC's names, and made-up ones of two to five of its words. The notes are BC5CDR's.
"""

import argparse
import csv
import logging
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import picrf
from benchmarks.codes import seconds_to, tag_all
from benchmarks.corpora import DATA
from picrf._model.model import pipeline_of

FEW, MANY = 1000, 1_000_000
BATCH = 400
FLAGS = "--always", "--codes"


def made_up_terms(medic: Path) -> list[str]:
    choose = random.Random(0)
    names = [line.partition("\t")[0] for line in medic.read_text("utf-8").splitlines()[1:]]
    choose.shuffle(names)
    terms, words = dict.fromkeys(names), [word for name in names for word in name.split()]
    while len(terms) < MANY:
        terms[" ".join(choose.choices(words, k=choose.randint(2, 5)))] = None
    return list(terms)


def write_list(path: Path, terms: Sequence[str]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["term", "label", "code"])
        writer.writerows((term, "Disease", f"C{n // 4}") for n, term in enumerate(terms))
    return path


def assemble(flag: str, terms: Path, model: Path) -> str:
    """The whole command's seconds and peak memory, and the model's size."""
    command = [sys.executable, "-m", "picrf", "assemble", flag, terms, "-o", model]
    start = time.perf_counter()
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    seconds, peak = time.perf_counter() - start, usage.ru_maxrss * 1024
    return f"{seconds:.1f} | {peak / 1e9:.2f} | {model.stat().st_size / 1e6:.1f}"


def match(model: picrf.Model, texts: Sequence[str]) -> None:
    """From texts to spans, without their codes and their `Entity` objects."""
    pipeline = pipeline_of(model)
    for first in range(0, len(texts), BATCH):
        pipeline.stage("terms").always.find(pipeline.tokenize(texts[first : first + BATCH]))


def times(models: Sequence[picrf.Model], texts: Sequence[str]) -> Iterator[str]:
    yield f"| | {FEW:,} terms | {MANY:,} terms | Ratio |\n|---|---|---|---|"
    few, many = (sum(map(len, model.tag_many(texts))) for model in models)
    yield f"| Entities found | {few:,} | {many:,} | |"
    for name, job in {
        "Seconds to tokenize and match": match,
        "Seconds in `tag_many`": tag_all,
    }.items():
        short, long = seconds_to(job, models, texts)
        yield f"| {name} | {short:.3f} | {long:.3f} | {long / short:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the corpora")
    data = parser.parse_args().data
    logging.getLogger("picrf").setLevel(logging.ERROR)
    terms = made_up_terms(data / "medic/diseases.tsv")
    parts = (data / f"bc5cdr/{part}.txt" for part in ("train", "dev", "test"))
    texts = [document.text for document in picrf.read(*parts)]

    with TemporaryDirectory() as name:
        folder = Path(name)
        few, many = (write_list(folder / f"{n}.csv", terms[:n]) for n in (FEW, MANY))
        for flag in FLAGS:  # Compiles the kernels, if they are not yet.
            assemble(flag, few, folder / f"{FEW}{flag}")
        print("| List | Seconds | Peak GB | File MB |\n|---|---|---|---|")
        for flag in FLAGS:
            print(f"| `{flag}` | {assemble(flag, many, folder / f'{MANY}{flag}')} |", flush=True)
        # Without cues, whose time would hide that of matching.
        models = [picrf.assemble(folder / f"{n}--always", cues=False) for n in (FEW, MANY)]

    print("", *times(models, texts), sep="\n")


if __name__ == "__main__":
    main()
