"""F1 on retyped test notes, and with few training notes: python -m benchmarks.as_written"""

import argparse
import logging
from collections.abc import Callable
from pathlib import Path
from statistics import mean

import picrf
from benchmarks.corpora import DATA, Inputs, types_of
from benchmarks.retyping import retyped, wrapped_at
from picrf._stages.tagger.variants import with_fewer_spaces, without_spaces

_FORMS: dict[str, dict[str, Callable[[str], str]]] = {
    "MACCROBAT-5": {
        **{f"wrapped at {width}": wrapped_at(width) for width in (40, 50, 60, 72, 80, 100)},
        "in capitals": str.upper,
        "in lower case": str.lower,
    },
    "KLUE": {"30% of spaces gone": with_fewer_spaces, "all spaces gone": without_spaces},
}
_SAMPLES = 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dev", action="store_true", help="do not read the test parts")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the corpora")
    arguments = parser.parse_args()
    logging.getLogger("picrf").setLevel(logging.ERROR)
    inputs = Inputs(arguments.data, Path())
    print("| Corpus | Notes | F1 |\n|---|---|--:|")
    for corpus, forms in _FORMS.items():
        training, test = inputs.split(corpus, arguments.dev)
        model = picrf.train(training, types=types_of(corpus))
        print(f"| {corpus} | as they are | {picrf.evaluate(model, test).f1:.3f} |")
        for name, form in forms.items():
            f1 = picrf.evaluate(model, [retyped(document, form) for document in test]).f1
            print(f"| | {name} | {f1:.3f} |", flush=True)
    for corpus in ("MACCROBAT-5", "BC5CDR"):
        training, test = inputs.split(corpus, arguments.dev)
        for count in (19, 20):
            samples = (training[20 * n :][:count] for n in range(_SAMPLES))
            models = (picrf.train(some, types=types_of(corpus)) for some in samples)
            f1 = mean(picrf.evaluate(model, test).f1 for model in models)
            print(f"| {corpus} | {count} to train on, mean of {_SAMPLES} | {f1:.3f} |", flush=True)


if __name__ == "__main__":
    main()
