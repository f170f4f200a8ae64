"""Does `picrf tag` take a million notes in flat memory, and come through kills unchanged?

    python -m benchmarks.million [--notes N] [--folder DIR]

Linux only. It needs about 2 GB of disk, and exits with 1 if either answer is no.
"""

import argparse
import filecmp
import json
import os
import random
import signal
import string
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import picrf
from picrf._demo import training_notes

MOST_GROWTH = 1.2
KILLS = (0.25, 0.5, 0.75)
"""The share of the output that is written at each."""


class Usage(NamedTuple):
    seconds: float
    megabytes: float


def write_notes(path: Path, count: int) -> None:
    """Two lines of the demo's notes, and a word never seen before, so that caches keep filling."""
    lines = [line for note in training_notes() for line in note.text.splitlines()]
    chance = random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            word = "".join(chance.choices(string.ascii_lowercase, k=8))
            text = "{}\n{} {}".format(*chance.choices(lines, k=2), word)
            print(json.dumps({"id": number, "text": text}, ensure_ascii=False), file=file)


def start(*arguments: object) -> subprocess.Popen[bytes]:
    return subprocess.Popen([sys.executable, "-m", "picrf", *map(str, arguments)])


def run(*arguments: object) -> Usage:
    """The peak is that of the largest process. This one counts too, so it never imports Numba."""
    began, process = time.perf_counter(), start(*arguments)
    _, status, usage = os.wait4(process.pid, 0)
    if process.wait() or status:
        sys.exit(f"picrf {arguments[0]} failed.")
    return Usage(time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6)


def kill_at(size: float, partial: Path, *arguments: object) -> None:
    with start(*arguments) as process:
        while process.poll() is None and not (partial.exists() and partial.stat().st_size >= size):
            time.sleep(0.005)
        process.kill()
    if process.returncode != -signal.SIGKILL:
        sys.exit("A run ended before it could be killed. Give more --notes.")


def in_order(path: Path, count: int) -> bool:
    with path.open("rb") as file:
        return [json.loads(line)["id"] for line in file] == list(range(count))


def measure(folder: Path, count: int) -> bool:
    model, notes = folder / "demo.picrf", folder / "notes.jsonl"
    unbroken, resumed = folder / "unbroken.jsonl", folder / "resumed.jsonl"
    picrf.write(training_notes(), folder / "train.jsonl")
    run("train", folder / "train.jsonl", "-o", model)

    usages = {}
    for size in (count // 10, count):
        write_notes(notes, size)
        usages[size] = run("tag", model, notes, "-o", unbroken)
    for share in KILLS:
        partial = Path(f"{resumed}.tagged.partial")
        kill_at(share * unbroken.stat().st_size, partial, "tag", model, notes, "-o", resumed)
    early = resumed.exists()
    last = run("tag", model, notes, "-o", resumed)
    same = not early and filecmp.cmp(unbroken, resumed, shallow=False) and in_order(resumed, count)

    print("| Notes | Seconds | Notes a second | Peak MB |\n|--:|--:|--:|--:|")
    for size, (seconds, megabytes) in usages.items():
        print(f"| {size:,} | {seconds:.1f} | {size / seconds:,.0f} | {megabytes:.0f} |")
    growth = usages[count].megabytes / usages[count // 10].megabytes
    print(f"\nTen times the notes take {growth:.2f} times the memory (at most {MOST_GROWTH}).")
    print(f"After {len(KILLS)} kills the output is {'the same' if same else 'DIFFERENT'}.", end=" ")
    print(f"The last run took {last.seconds:.1f} s.")
    return same and growth <= MOST_GROWTH


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--notes", type=int, default=1_000_000)
    parser.add_argument("--folder", type=Path, help="where to work; by default the temp folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        sys.exit(0 if measure(Path(folder), arguments.notes) else 1)


if __name__ == "__main__":
    main()
