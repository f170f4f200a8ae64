"""A table of cues: its rows as people write them, and the arrays that kernels read."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from picrf._documents import QUALIFIERS
from picrf._errors import PicrfError
from picrf._files import StrPath
from picrf._runtime.jit import I32, I32s
from picrf._text.phrases import LONGEST_PHRASE, Phrases
from picrf._text.tokens import tokenize

BUILT_IN = Path(__file__).with_name("cues.tsv")
MOST_PHRASES = 100_000

SCOPES = (
    *("forward", "next", "backward", "previous", "clause", "answer", "heading"),
    *("stop", "late stop", "aside", "link", "filler", "topic", "ignore", "result"),
)
(FORWARD, NEXT, BACKWARD, PREVIOUS, CLAUSE, ANSWER, HEADING) = range(7)
(STOP, LATE_STOP, ASIDE, LINK, FILLER, TOPIC, IGNORE, RESULT) = range(7, len(SCOPES))

# A meaning has a bit for each qualifier that a cue gives and, DENIED bits up, each that it denies.
NEGATED, UNCERTAIN, HYPOTHETICAL, HISTORICAL, FAMILY, ALLERGY = (1 << n for n in range(6))
COUNT = DENIED = len(QUALIFIERS)
EVERY = (1 << COUNT) - 1

# A cue's traits.
STARTS_WORD, STARTS_LINE, ENDS_WORD, HAS_SPACE, FROM_USER = 1, 2, 4, 8, 16

WORD, ENTITY = 0, 1
"""What is no cue has a number too, and no scopes. Phrase n is the cue `FIRST_CUE + n`."""
FIRST_CUE = 2

_COLUMNS = {
    "cue": ["phrase", "term"],
    "qualifier": ["qualifiers", "meaning"],
    "scope": ["direction"],
    "section": [],
}


class Row(NamedTuple):
    cue: str
    """Phrases, between `|`. Inside one, `{a|b}` is either, and `^` and `$` are a word's ends."""
    qualifier: str
    scope: str
    section: str
    from_user: bool


class RowError(ValueError):
    """The row's number, and what is wrong with it."""


class Cues(NamedTuple):
    """By the cue's number."""

    scopes: I32
    """A bit for each scope that it has."""
    meanings: I32s
    """A column for each scope."""
    traits: I32
    sections: I32
    """The number of the section that it opens as a heading, or -1."""


class Table:
    """A user's row replaces the built-in rows of its phrase: those that make it a heading if it is
    one, and otherwise the others."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self.sections = tuple(dict.fromkeys(row.section for row in rows if row.section))
        meanings, scopes, phrases, row_of = _parsed(rows)
        tokens = tokenize([phrase.strip("^$") for phrase in phrases], "document")
        lengths = np.diff(tokens.note_bounds)
        for n in np.flatnonzero((lengths == 0) | (lengths > LONGEST_PHRASE)):
            raise RowError(row_of[n], f"a cue must have 1 to {LONGEST_PHRASE} tokens.")
        self.phrases = Phrases.end_to_end(tokens.keys, lengths)

        size, cue = FIRST_CUE + len(self.phrases), FIRST_CUE + self.phrases.numbers
        scope, from_user = scopes[row_of], np.array([row.from_user for row in rows])[row_of]
        group = 2 * cue + (scope == HEADING)
        replaced = np.concatenate([group[from_user], group[from_user & (scope == IGNORE)] + 1])
        kept = from_user | ~np.isin(group, replaced)
        traits = np.array([_traits(phrase) for phrase in phrases]) | FROM_USER * from_user
        traits[(scope == HEADING) & (traits & STARTS_WORD > 0)] ^= STARTS_WORD | STARTS_LINE
        sections = np.array([(*self.sections, "").index(row.section) for row in rows])[row_of]

        self.cues = Cues(
            np.zeros(size, np.int32),
            np.zeros((size, len(SCOPES)), np.int32),
            np.zeros(size, np.int32),
            np.full(size, -1, np.int32),
        )
        np.bitwise_or.at(self.cues.scopes, cue[kept], 1 << scope[kept])
        np.bitwise_or.at(self.cues.meanings, (cue[kept], scope[kept]), meanings[row_of][kept])
        np.bitwise_or.at(self.cues.traits, cue[kept], traits[kept])
        named = kept & (sections < len(self.sections))
        self.cues.sections[cue[named]] = sections[named]


def read_table(path: StrPath | None) -> Table:
    """The built-in cues, and over them those of the user's file."""
    from picrf._tables.lists import read_list  # Tagging reads no table.

    rows, places = list[Row](), list[str]()
    for file in (BUILT_IN, *([] if path is None else [path])):
        found, before = read_list(file, _COLUMNS), len(rows)
        columns = [found.columns.get(name, [""] * len(found)) for name in _COLUMNS]
        for n, cells in enumerate(zip(*columns, strict=True)):
            filled = [cell for cell in cells if cell]
            if filled and not (len(filled) == 1 and filled[0].startswith("#")):
                cue, qualifier, scope, section = cells
                scope = " ".join(scope.lower().split()) or ("heading" if section else "")
                rows.append(Row(cue, qualifier.lower(), scope, section, file is not BUILT_IN))
                places.append(found.place(n))
        if len(rows) == before:
            raise PicrfError(f"{file}: has no cues. Add a row, or leave out --cues.")
    try:
        return Table(rows)
    except RowError as error:
        raise PicrfError(f"{places[error.args[0]]}: {error.args[1]}") from None


def _parsed(rows: Sequence[Row]) -> tuple[I32, I32, list[str], I32]:
    """Each row's meaning and scope; every phrase; and each phrase's row."""
    meanings, scopes = np.zeros((2, len(rows)), np.int32)
    phrases, bounds, sets = list[str](), [0], dict[str, str]()
    for n, row in enumerate(rows):
        try:
            if row.scope.startswith("<"):
                sets[row.scope] = "{" + row.cue + "}"
            else:
                scopes[n], meanings[n] = _scope_and_meaning(row)
                pattern = re.sub(r"<\w+>", lambda name: sets.get(name[0], name[0]), row.cue)
                phrases += _spelled_out(pattern, MOST_PHRASES - len(phrases))
        except ValueError as error:
            raise RowError(n, str(error)) from None
        bounds.append(len(phrases))
    counts = [stop - start for start, stop in pairwise(bounds)]
    return meanings, scopes, phrases, np.arange(len(rows), dtype=np.int32).repeat(counts)


def _scope_and_meaning(row: Row) -> tuple[int, int]:
    if row.scope not in SCOPES:
        said = f"{row.scope!r} is not a scope" if row.scope else "has no scope"
        raise ValueError(f"{said}. In the column 'scope', give one of: {', '.join(SCOPES)}.")
    scope, meaning = SCOPES.index(row.scope), 0
    for denial, name in re.findall(r"(not\s+)?([^\s,;]+)", row.qualifier):
        if name not in QUALIFIERS:
            raise ValueError(f"{name!r} is not a qualifier. Choose from: {', '.join(QUALIFIERS)}.")
        meaning |= 1 << QUALIFIERS.index(name) + (DENIED if denial else 0)
    if meaning & meaning >> DENIED:
        raise ValueError("both gives and denies a qualifier. Keep one.")
    if row.section and scope != HEADING:
        raise ValueError("names a section, which only a heading can. Make its scope 'heading'.")
    if scope <= HEADING and not (meaning or row.section):
        raise ValueError(f"has no qualifier. Give one of: {', '.join(QUALIFIERS)}.")
    if scope > ASIDE and meaning:
        raise ValueError(f"a cue whose scope is {row.scope!r} gives no qualifier. Leave it empty.")
    return scope, (meaning | meaning >> DENIED) & EVERY or EVERY if scope >= STOP else meaning


def _spelled_out(pattern: str, most: int) -> list[str]:
    """`a {b|c}|d` is `a b`, `a c` and `d`. Choices may nest."""
    open_choices: list[tuple[list[str], list[str]]] = []
    done, growing = list[str](), [""]
    for piece in re.split(r"([{|}])", pattern):
        if piece == "{":
            open_choices.append((done, growing))
            done, growing = [], [""]
        elif piece == "|":
            done, growing = done + growing, [""]
        elif piece == "}" and open_choices:
            endings, (done, growing) = done + growing, open_choices.pop()
            if len(done) + len(growing) * len(endings) > most:
                raise ValueError(_TOO_MANY)
            growing = [start + ending for start in growing for ending in endings]
        elif piece == "}":
            raise ValueError("has a } with no { before it.")
        elif piece:
            growing = [start + piece for start in growing]
    if open_choices:
        raise ValueError("has a { with no } after it.")
    if len(done) + len(growing) > most:
        raise ValueError(_TOO_MANY)
    return [phrase.strip() for phrase in done + growing]


_TOO_MANY = f"takes the cues past {MOST_PHRASES:,} phrases, which is the limit."


def _traits(phrase: str) -> int:
    is_start, is_end = phrase.startswith("^"), phrase.endswith("$")
    return STARTS_WORD * is_start | ENDS_WORD * is_end | HAS_SPACE * (" " in phrase)
