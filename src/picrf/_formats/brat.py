"""brat standoff: each note in a .txt file, and its annotations in an .ann file beside it."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from picrf._documents import Document, Entity
from picrf._formats.annotations import LINE_BREAKS, Annotation, assemble
from picrf._formats.source import Source

_SPAN = r"\d{1,12} \d{1,12}"
_ENTITY = re.compile(rf"(T\S*)\t(\S*) ({_SPAN}(?:; ?{_SPAN})*) *(?:\t(.*))?")
_EVENT = re.compile(r"(E\S*)\t\S+:(T[^\s:]*)(?:\s.*)?")
_ATTRIBUTE = re.compile(r"[AM]\S*\t(\S+) (\S+)(?:\s(.*))?")
_OTHER = re.compile(r"[ERN#*]\S*\t")
_BREAK = re.compile(r"\s{1,100}")
_UNSAFE = re.compile(
    r'[\x00-\x1f<>:"/\\|?*]|^(?:\.|~(?=\$)|(?=__MACOSX))'
    r"|^(?=(?:con|prn|aux|nul|com\d|lpt\d) *(?:\.|$))|^$",
    re.IGNORECASE,
)
_NAME_BYTES = 200


def read(source: Source) -> Iterator[Document]:
    text = source.note_text()
    annotations: list[Annotation] = []
    named: dict[str, Annotation] = {}
    triggers: dict[str, str] = {}
    attributes = []
    quoted = limit = 0
    for number, line in source.lines():
        if found := _ENTITY.fullmatch(line):
            name, label, offsets, quote = found.groups()
            ends = list(map(int, offsets.replace(";", " ").split()))
            spans = list(zip(ends[::2], ends[1::2], strict=True))
            named[name] = Annotation(spans, label, quote, number)
            annotations.append(named[name])
            quoted, limit = ends[0] + len(quote or ""), ends[-1]
        elif found := _EVENT.fullmatch(line):
            triggers[found[1]] = found[2]
        elif found := _ATTRIBUTE.fullmatch(line):
            attributes.append(found.groups(""))
        elif _OTHER.match(line):
            continue
        elif (found := _BREAK.match(text, min(quoted, limit), limit)) and text.startswith(
            line.strip(), found.end(), limit
        ):
            quoted = found.end() + len(line.strip())  # Some tools keep a quote's line breaks.
        else:
            raise source.error(
                "is not a brat annotation. An entity is written as T1, a tab, its type, start "
                "and end with a space between them, a tab, and its text.",
                number,
            )
    for name, target, value in attributes:
        if annotation := named.get(triggers.get(target, target)):
            annotation.attributes[name] = value.strip() or "true"
    yield assemble(source, source.name, text, annotations)


def write(documents: Iterable[Document], path: Path, losses: Counter[str]) -> None:
    folder = Folder(path, losses)
    for document in documents:
        folder.add(document)


class Folder:
    """Writes pairs of files. Whatever its id, a document stays inside and replaces no other."""

    def __init__(self, path: Path, losses: Counter[str] | None = None) -> None:
        self._path = path
        self._losses = Counter() if losses is None else losses
        self._repeats: Counter[str] = Counter()

    def add(self, document: Document) -> None:
        name = safe = _file_name(str(document.id))
        while (self._path / f"{name}.txt").exists():
            self._repeats[safe] += 1
            name = f"{safe}~{self._repeats[safe] + 1}"
        self._losses["file names"] += name != str(document.id)
        note = document.text.encode(errors="replace")
        self._losses["surrogates"] += note.decode() != document.text
        (self._path / f"{name}.txt").write_bytes(note)
        lines = "".join(self._lines(document))
        (self._path / f"{name}.ann").write_bytes(lines.encode(errors="replace"))

    def _lines(self, document: Document) -> Iterator[str]:
        attribute = 0
        for number, entity in enumerate(document.entities, 1):
            spans = list(_single_lines(entity, document.text))
            offsets = ";".join(f"{start} {end}" for start, end in spans)
            quote = " ".join(document.text[start:end] for start, end in spans)
            yield f"T{number}\t{one_word(entity.label)} {offsets}\t{quote}\n"
            names = [entity.label]
            for name, value in entity.attributes.items():
                attribute += 1
                ending = "" if value == "true" else f" {one_word(value)}"
                yield f"A{attribute}\t{one_word(name)} T{number}{ending}\n"
                names += [name, value]
            self._losses["names"] += any(name != one_word(name) for name in names)


def _file_name(id: str) -> str:
    """A name that Linux and Windows take, that this locale can spell, and that is not hidden."""
    encoding = sys.getfilesystemencoding()
    spelled = id.encode(encoding, "replace")[:_NAME_BYTES].decode(encoding, "ignore")
    return _UNSAFE.sub("_", spelled)


def one_word(name: str) -> str:
    return "_".join(str(name).split()) or "_"


def _single_lines(entity: Entity, text: str) -> Iterator[tuple[int, int]]:
    for start, end in entity.fragments or [(entity.start, entity.end)]:
        for found in LINE_BREAKS.finditer(text, start, end):
            yield start, found.start()
            start = found.end()
        yield start, end
