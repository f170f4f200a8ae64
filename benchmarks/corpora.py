"""The public corpora that the benchmarks read."""

import re
from dataclasses import dataclass
from pathlib import Path

import picrf

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

FIVE_TYPES = (
    "Sign_symptom",
    "Disease_disorder",
    "Diagnostic_procedure",
    "Medication",
    "Therapeutic_procedure",
)

# By name: the path of a part, and the types that are learned and scored.
CORPORA: dict[str, tuple[str, tuple[str, ...] | None]] = {
    "MACCROBAT-5": ("maccrobat/{}", FIVE_TYPES),
    "MACCROBAT": ("maccrobat/{}", None),
    "KLUE": ("klue-ner/{}.tsv", None),
    "BC5CDR": ("bc5cdr/{}.txt", None),
    "columns/bc5cdr": ("columns/bc5cdr/{}.tsv", None),
    "NCBI": ("columns/ncbi-disease/{}.tsv", None),
    "BioNLP13CG": ("columns/bionlp13cg/{}.tsv", None),
    "JNLPBA": ("jnlpba/{}", None),
    "MEDDOCAN": ("meddocan/{}", None),
}

_QUICK_SHARE = 20


def types_of(corpus: str) -> tuple[str, ...] | None:
    return CORPORA[corpus][1]


@dataclass(frozen=True)
class Inputs:
    """The corpora, or if `quick` a twentieth of each, and a folder for what is made of them."""

    data: Path
    folder: Path
    quick: bool = False

    def documents(self, corpus: str, *parts: str) -> list[picrf.Document]:
        documents = picrf.read(*(self._path(corpus, part) for part in parts))
        return documents[::_QUICK_SHARE] if self.quick else documents

    def split(self, corpus: str, dev: bool) -> tuple[list[picrf.Document], list[picrf.Document]]:
        """What to train on, and what to score. With `dev` the test part is not read: a corpus
        with no dev part gives up every fourth training document instead."""
        training = self.documents(corpus, "train")
        if not dev or self._path(corpus, "dev").exists():
            return training, self.documents(corpus, "dev" if dev else "test")
        return [document for n, document in enumerate(training) if n % 4], training[::4]

    def column_file(self, corpus: str, part: str) -> Path:
        path = self._path(corpus, part)
        if not self.quick:
            return path
        smaller = self.folder / f"{path.parent.name}-{path.name}"
        smaller.write_text("\n\n".join(_sentences(path)[::_QUICK_SHARE]) + "\n", "utf-8")
        return smaller

    def columns(self, corpus: str, part: str) -> list[tuple[list[str], list[str]]]:
        """The words and the tags of each sentence of a column file."""
        cells = map(str.split, _sentences(self.column_file(corpus, part)))
        return [(each[::2], each[1::2]) for each in cells]

    def texts_to_tag(self) -> list[str]:
        """About 1.1 million tokens."""
        documents = [
            *self.documents("MACCROBAT", "train", "test"),
            *self.documents("BC5CDR", "train", "dev", "test"),
            *self.documents("JNLPBA", "train", "test"),
        ]
        return [document.text for document in documents]

    def _path(self, corpus: str, part: str) -> Path:
        return self.data / CORPORA[corpus][0].format(part)


def _sentences(path: Path) -> list[str]:
    return re.split(r"\n\n+", path.read_text("utf-8").strip())
