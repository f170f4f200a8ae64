"""How much memory does `picrf tag` take for one long note with no sentence break?

    python -m benchmarks.long_note [--characters N]

It trains the default model on the demo's notes. Linux only.
"""

import argparse
import tempfile
from pathlib import Path

import picrf
from benchmarks.million import run
from picrf._demo import training_notes


def patterns() -> dict[str, str]:
    """By name, the text that is repeated to fill the note."""
    words = " ".join(note.text for note in training_notes())
    return {
        "The demo's notes": words.translate(dict.fromkeys(b".!?\n", " ")),
        "A token for every character": "1-",
    }


def measure(folder: Path, characters: int) -> None:
    model, note, tagged = folder / "demo.picrf", folder / "note.txt", folder / "tagged.jsonl"
    picrf.write(training_notes(), folder / "train.jsonl")
    run("train", folder / "train.jsonl", "-o", model)
    rows = ["| Text | Characters | Seconds | Peak MB |", "|---|--:|--:|--:|"]
    for name, pattern in patterns().items():
        text = pattern * (characters // len(pattern) + 1)
        for length in (1000, characters):
            note.write_text(text[:length], "utf-8")
            seconds, megabytes = run("tag", model, note, "-o", tagged)
            rows.append(f"| {name} | {length:,} | {seconds:.1f} | {megabytes:,.0f} |")
    print(*rows, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--characters", type=int, default=6_000_000)
    characters = parser.parse_args().characters
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder), characters)


if __name__ == "__main__":
    main()
