"""Test F1 of sklearn-crfsuite's tutorial setup, scored by picrf: python -m benchmarks.baseline"""

import argparse
from pathlib import Path

from benchmarks import peers, tutorial
from benchmarks.corpora import CORPORA, DATA, Inputs, types_of

SEVEN = ("MACCROBAT-5", "KLUE", "BC5CDR", "NCBI", "BioNLP13CG", "JNLPBA", "MEDDOCAN")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=SEVEN, help=", ".join(CORPORA))
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the corpora")
    arguments = parser.parse_args()
    for name in set(arguments.corpora) - CORPORA.keys():
        parser.error(f"there is no corpus {name}. Choose from: {', '.join(CORPORA)}")
    peers.install()
    inputs = Inputs(arguments.data, Path())
    print("| Corpus | F1 |\n|---|---|")
    for name in arguments.corpora:
        crf = tutorial.train(inputs.documents(name, "train"), types_of(name))
        f1 = tutorial.f1(crf, inputs.documents(name, "test"), types_of(name))
        print(f"| {name} | {f1:.3f} |", flush=True)


if __name__ == "__main__":
    main()
