"""The tags of a column file, in any of IO, IOB1, IOB2, BIOES and BILOU."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from picrf._formats.annotations import UNTYPED

OUTSIDE = ("O", "o")
_ROLES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S"}
_PREFIXED = re.compile(r"(?P<role>[BIMELSU])(?:[-_](?P<type>\S.*))?", re.IGNORECASE)
_SUFFIXED = re.compile(r"(?P<type>\S.*)[-_](?P<role>[BIES])")


class Tags:
    """Decodes the tags of one file. Every scheme decodes alike, so which one the file has only
    decides which of its entities count as repaired."""

    def __init__(self, distinct: set[str]) -> None:
        inside = distinct.difference(OUTSIDE)
        parsed = {tag: _PREFIXED.fullmatch(tag) or _SUFFIXED.fullmatch(tag) for tag in inside}
        self._parts = {
            tag: (_ROLES[found["role"].upper()], found["type"] or UNTYPED)
            for tag, found in parsed.items()
            if found
        }
        if not self._parts and inside != distinct:
            self._parts = {tag: ("I", tag) for tag in inside if tag}  # IO, with bare types.
        self.unknown = inside - self._parts.keys()
        self._shapes: Counter[str] = Counter()
        self._first_lines: dict[str, int] = {}

    def entities(self, tags: Sequence[str], lines: Sequence[int]) -> Iterator[tuple[int, int, str]]:
        """The first row, last row and type of each entity of a sentence."""
        parts = self._parts
        first, last, label, opening, closing = 0, -2, "", "", ""
        for row in [*(row for row, tag in enumerate(tags) if tag in parts), -1]:
            role, kind = parts[tags[row]] if row >= 0 else ("", "")
            adjacent = row == last + 1 and kind == label
            if not (adjacent and role in "IE" and closing in "BI"):
                if label:
                    yield first, last, label
                    self._shapes[opening + closing] += 1
                    self._first_lines.setdefault(opening + closing, lines[first])
                # A lower-case b is the only B that IOB1 has: the one between two neighbours.
                first, label, opening = row, kind, "b" if adjacent and role == "B" else role
            last, closing = row, role

    def repairs(self) -> tuple[int, int]:
        """How many entities broke the scheme that most of them follow, and the first one's line."""
        shapes = self._shapes
        schemes = (
            ("BB", "BI", "bB", "bI"),  # IOB2
            ("II", "bB", "bI"),  # IOB1 and IO
            ("SS", "BE", "bE"),  # BIOES and BILOU
        )
        legal = max(schemes, key=lambda scheme: sum(shapes[shape] for shape in scheme))
        broken = shapes.keys() - legal
        first_line = min((self._first_lines[shape] for shape in broken), default=0)
        return sum(shapes[shape] for shape in broken), first_line
