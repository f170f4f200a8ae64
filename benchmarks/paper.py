"""The tables of docs/paper.md: python -m benchmarks.paper FOLDER

Options that are not listed here, such as --threads, go to each `picrf compare`.
"""

import argparse
import json
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from benchmarks.corpora import DATA, FIVE_TYPES

Result = dict[str, Any]
"""What `picrf compare --json` prints."""

_MACCROBAT = f"maccrobat/train maccrobat/test --types {','.join(FIVE_TYPES)}"
_WITH_UNSHARED = "--model-type first-order,second-order,precursor,precursor-unshared"

# By the name of its file: an experiment's title, and its arguments in the folder of the corpora.
EXPERIMENTS = {
    "maccrobat": ("MACCROBAT-5", _MACCROBAT),
    "maccrobat-io": ("MACCROBAT-5, `io`", f"{_MACCROBAT} --scheme io {_WITH_UNSHARED}"),
    "klue": ("KLUE", "klue-ner/train.tsv --test klue-ner/test.tsv"),
    "bc5cdr": (
        "`columns/bc5cdr`",
        "columns/bc5cdr/train.tsv --test columns/bc5cdr/test.tsv --keep-tokens",
    ),
}

# F1 with set1 and set2, and seconds an iteration, as Lee and Choi (2018) give them.
PAPER = {
    "SNUH (paper)": {
        "first-order": (77.85, 82.49, 5.44),
        "second-order": (79.14, 81.90, 87.49),
        "precursor": (79.57, 82.63, 9.08),
    },
    "i2b2 2012 (paper)": {
        "first-order": (69.84, 71.15, 3.97),
        "second-order": (68.56, 69.35, 30.34),
        "precursor": (70.25, 71.04, 6.55),
    },
}
MODELS = ("first-order", "second-order", "precursor")
FEATURES = ("set1", "set2")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path, help="for the results; those in it are not rerun")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the corpora")
    arguments, more = parser.parse_known_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    results = {}
    for name, (title, words) in EXPERIMENTS.items():
        path = arguments.folder / f"{name}.json"
        if not path.exists():
            if not arguments.data.is_dir():
                parser.error(f"there is no folder {arguments.data}. Name the corpora's with --data")
            _compare([*words.split(), *more], arguments.data, path)
        results[title] = json.loads(path.read_text("utf-8"))
    for tables in (_scores, _differences, _recalls, _costs, _corpora):
        print(*tables(results), "", sep="\n")
    for title, result in results.items():
        if not all(cell["converged"] for cell in result["cells"]):
            print(f"**{title}: training stopped before convergence.**\n")


def _compare(arguments: Sequence[str], data: Path, path: Path) -> None:
    command = ["picrf", "compare", *arguments, "--json"]
    print(shlex.join(command), file=sys.stderr, flush=True)
    run = subprocess.run([sys.executable, "-m", *command], cwd=data, stdout=subprocess.PIPE)
    if run.returncode:
        sys.exit(run.returncode)
    partial = path.with_suffix(".partial")
    partial.write_bytes(run.stdout)
    partial.replace(path)


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    yield f"### {title}\n"
    yield f"| {' | '.join(header)} |"
    yield "|---" * len(header) + "|"
    yield from (f"| {' | '.join(row)} |" for row in rows)


def _cell(result: Result, model: str, features: str) -> Result:
    cells = {(cell["model_type"], cell["features"]): cell for cell in result["cells"]}
    return dict(cells[model, features])


def _gain(difference: Result, interval: bool = True) -> str:
    """In points, and bold if beyond noise."""
    words = f"{100 * difference['value']:+z.2f}"
    if interval:
        words += " ({:+z.2f} to {:+z.2f})".format(*(100 * end for end in difference["interval"]))
    return words if difference["within_noise"] else f"**{words}**"


def _scores(results: dict[str, Result]) -> Iterator[str]:
    rows = [
        [title, *("{:.2f} / {:.2f}".format(*figures[model]) for model in MODELS)]
        for title, figures in PAPER.items()
    ]
    for title, result in results.items():
        pairs = [[100 * _cell(result, model, f)["f1"] for f in FEATURES] for model in MODELS]
        rows.append([title, *("{:.2f} / {:.2f}".format(*pair) for pair in pairs)])
    return _table("F1 with `set1` / `set2`", ["Corpus", *MODELS], rows)


def _differences(results: dict[str, Result]) -> Iterator[str]:
    rows = []
    for title, result in results.items():
        pairs = [("precursor", "first-order"), ("second-order", "first-order")]
        if any(cell["model_type"] == "precursor-unshared" for cell in result["cells"]):
            pairs.append(("precursor-unshared", "precursor"))
        for model, baseline in pairs:
            gains = [_cell(result, model, name)["differences"][baseline] for name in FEATURES]
            cells = [f"{_gain(gain)}, p = {max(gain['p_value'], 0.001):.3f}" for gain in gains]
            rows.append([title, f"{model} − {baseline}", *cells])
    header = ["Corpus", "Difference", "`set1`", "`set2`"]
    return _table("Differences in F1, with 95% intervals; bold is beyond noise", header, rows)


def _recalls(results: dict[str, Result]) -> Iterator[str]:
    bands = [*next(iter(results.values()))["corpus"]["distances"], "none before"]
    rows = []
    for title, result in results.items():
        for name in FEATURES:
            recalls = _cell(result, "precursor", name)["recall_by_distance"]
            gains = {row["distance"]: _gain(row["difference"], interval=False) for row in recalls}
            rows.append([title, f"`{name}`", *(gains.get(band, "") for band in bands)])
    title = "Recall of precursor − first-order, by distance from the previous entity"
    return _table(title, ["Corpus", "Features", *bands], rows)


def _costs(results: dict[str, Result]) -> Iterator[str]:
    def times(seconds: Sequence[float]) -> list[str]:
        first, *others = seconds
        rest = (f"{1000 * each:,.1f} ({each / first:.2f}×)" for each in others)
        return [f"{1000 * first:,.1f}", *rest]

    rows = [
        [title, *times([figures[model][2] for model in MODELS]), "", ""]
        for title, figures in PAPER.items()
    ]
    for title, result in results.items():
        cells = [_cell(result, model, "set2") for model in MODELS]
        sizes = [" / ".join(f"{c[key]:,}" for c in cells) for key in ("iterations", "states")]
        rows.append([title, *times([cell["seconds_per_iteration"] for cell in cells]), *sizes])
    header = ["Corpus", *MODELS, "Iterations", "States"]
    return _table("Milliseconds an iteration; ours with `set2`, on one thread", header, rows)


def _corpora(results: dict[str, Result]) -> Iterator[str]:
    rows = []
    for title, result in results.items():
        if result["settings"]["scheme"] == "io":
            continue
        parts = [result["corpus"], *filter(None, [result["test_corpus"]])]
        counts = [
            " / ".join(f"{part[key]:,}" for part in parts)
            for key in ("documents", "sentences", "tokens", "entities")
        ]
        distance = " / ".join(f"{part['mean_distance']:.2f}" for part in parts)
        documents = counts[0] if result["split_by"] == "document" else "not marked"
        rows.append([title, documents, *counts[1:], str(len(parts[0]["types"])), distance])
    header = ["Corpus", "Documents", "Sentences", "Tokens", "Entities", "Types", "Mean distance"]
    return _table("Our corpora, whole or as training / test", header, rows)


if __name__ == "__main__":
    main()
