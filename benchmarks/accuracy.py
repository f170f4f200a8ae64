"""F1 on public corpora, as the tables of docs/accuracy.md: python -m benchmarks.accuracy

Each row is one configuration, trained on each corpus's training part alone.
"""

import argparse
import logging
from pathlib import Path
from typing import Any

import picrf
from benchmarks import peers, tutorial
from benchmarks.corpora import CORPORA, DATA, Inputs, types_of

SEVEN = ("MACCROBAT-5", "KLUE", "BC5CDR", "NCBI", "BioNLP13CG", "JNLPBA", "MEDDOCAN")

_PLAIN = {"evidence": False, "calibrate": False}
ROWS: dict[str, dict[str, Any] | None] = {
    "tutorial": None,
    "default": {},
    "converge": {"converge": True},
    "no-evidence": _PLAIN,
    "no-backoff": {**_PLAIN, "backoff": False},
    "first-order": {**_PLAIN, "model_type": "first-order"},
    "set2": {"features": "set2"},
    "min-2": {"min_documents": 2},
    "min-5": {"min_documents": 5},
    "tune": {"tune": True},
}


def measure(inputs: Inputs, row: str, corpus: str, dev: bool, threads: int | None) -> str:
    """F1, and after it the expected calibration error."""
    (training, test), types, options = inputs.split(corpus, dev), types_of(corpus), ROWS[row]
    if options is None:
        peers.install()
        return f"{tutorial.f1(tutorial.train(training, types), test, types):.3f}"
    model = picrf.train(training, types=types, threads=threads, **options)
    result = picrf.evaluate(model, test)
    words = f"{result.f1:.3f} ({result.calibration.expected_error:.3f})"
    if corpus == "columns/bc5cdr":
        words += f", on raw text {picrf.evaluate(model, inputs.split('BC5CDR', dev)[1]).f1:.3f}"
    return words


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--rows", nargs="+", default=["tutorial", "default"], choices=ROWS)
    add("--corpora", nargs="+", default=SEVEN, choices=CORPORA)
    add("--dev", action="store_true", help="score the dev part, and do not read the test part")
    add("--threads", type=int, help="for training (default: every CPU)")
    add("--data", type=Path, default=DATA, help="the folder of the corpora")
    arguments = parser.parse_args()
    logging.getLogger("picrf").setLevel(logging.ERROR)
    inputs = Inputs(arguments.data, Path())
    print(f"| | {' | '.join(arguments.corpora)} |\n|---{'|---' * len(arguments.corpora)}|")
    for row in arguments.rows:
        print(f"| {row} |", end="", flush=True)
        for corpus in arguments.corpora:
            cell = measure(inputs, row, corpus, arguments.dev, arguments.threads)
            print(f" {cell} |", end="", flush=True)
        print()


if __name__ == "__main__":
    main()
