"""Spelling out the abbreviations that an entity's own note defines."""

import re

from picrf._features.abbreviations import find_definitions
from picrf._features.sources import Strings
from picrf._stages.spans import Spans
from picrf._text.alphabet import ALPHABET
from picrf._text.tokens import Tokens

_SHORT_FORM = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]*[A-Z][A-Za-z0-9]*")


def texts_of(tokens: Tokens, firsts: object, lasts: object) -> list[str]:
    starts, ends = tokens.offsets(firsts, lasts)
    return [tokens.text[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]


def spelled_out(tokens: Tokens, spans: Spans, texts: list[str]) -> list[str]:
    """The spans' texts with long forms for short ones. A note's first definition holds in all of
    it, for an entity that is the short form, its plural, or has it as a word: `acute MI`."""
    strings = Strings(tokens.codes, tokens.starts, tokens.ends)
    firsts, brackets, lasts = find_definitions(strings, tokens.sentence_bounds, ALPHABET).T
    if not len(firsts):
        return texts
    by_note: dict[int, dict[str, str]] = {}
    shorts, longs = texts_of(tokens, brackets + 1, lasts), texts_of(tokens, firsts, brackets - 1)
    for note, short, long in zip(tokens.note_of[firsts].tolist(), shorts, longs, strict=True):
        defined = by_note.setdefault(note, {})
        for form in (short, f"{short}s", short.removesuffix("s")):
            defined.setdefault(form, long)
    notes = tokens.note_of[spans.first].tolist()
    return [
        text if text.islower() or note not in by_note else _expanded(text, by_note[note])
        for note, text in zip(notes, texts, strict=True)
    ]


def _expanded(text: str, defined: dict[str, str]) -> str:
    def long_form(short: re.Match[str]) -> str:
        long = defined.get(short[0], short[0])
        # The entity may be the definition itself, as in `heart failure (HF)`.
        return "" if long != short[0] and long in text else long

    return defined.get(text) or _SHORT_FORM.sub(long_form, text)
