"""Measure picrf's speed and memory beside CRFsuite's, and print the table as Markdown."""

import argparse
import sys
from pathlib import Path

from benchmarks import peers
from benchmarks.corpora import DATA, Inputs
from benchmarks.speed import report
from benchmarks.speed.lines import Job
from benchmarks.speed.rows import rows
from benchmarks.speed.runner import Runner, saved_results


def main() -> None:
    parser = _parser()
    arguments = parser.parse_args()
    table = rows(arguments.peer_folds)
    for start in arguments.rows:
        if not any(name.startswith(start) for name in table):
            parser.error(f"no row begins with {start}. Choose from: {', '.join(table)}")
    if min(arguments.repeats, arguments.slow_repeats) < 1:
        parser.error("a count of repeats must be 1 or more")
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder. Name the corpora's folder with --data")
    starts = tuple(arguments.rows or [""])
    chosen = [lines for name, lines in table.items() if name.startswith(starts)]
    folder = (arguments.folder / ("quick" if arguments.quick else "full")).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    inputs = Inputs(arguments.data.resolve(), folder, arguments.quick)
    runner = Runner(inputs, arguments.repeats, arguments.slow_repeats, arguments.peers)

    if not arguments.report:
        if arguments.peers != "skip":
            peers.install()
        runner.once(Job("ours.warm_up"))
        for lines in chosen:
            runner.run(lines)
    everything = [line for lines in chosen for line in lines]
    print(*report.table(everything, saved_results(folder)), "", report.machine(), sep="\n")
    if arguments.quick:
        print("A twentieth of each corpus was used, so these figures say little.")
    if runner.failed:
        sys.exit(f"These jobs failed: {', '.join(map(str, runner.failed))}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", help=f"rows, or beginnings of their names: {', '.join(rows(10))}")
    add("--repeats", type=int, default=3, metavar="N", help="runs of a job (default 3)")
    add("--slow-repeats", type=int, default=1, metavar="N", help="of a slow job (default 1)")
    add("--quick", action="store_true", help="use a twentieth of each corpus, as a smoke test")
    for flag, choice, words in (
        ("--no-peer", "skip", "run picrf alone, beside any saved figures of the peers"),
        ("--reuse-peer", "reuse", "run only those peers that have no saved figures"),
    ):
        add(flag, dest="peers", action="store_const", const=choice, default="run", help=words)
    add("--report", action="store_true", help="run nothing, and print the saved figures")
    add(
        "--peer-folds",
        type=int,
        choices=range(1, 11),
        default=10,
        metavar="K",
        help="time the peer on K of the ten folds, and scale that to ten",
    )
    add("--data", type=Path, default=DATA, help="the folder of the corpora")
    add("--folder", type=Path, default=Path("build/benchmark"), help="for models and results")
    return parser


main()
