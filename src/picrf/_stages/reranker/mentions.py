"""What the CRF makes of a candidate's other mentions: its copies, and its long or short form."""

from typing import Any, NamedTuple

import numpy as np

from picrf._runtime.hash_tables import new_table, slot_of
from picrf._runtime.hashing import mix
from picrf._runtime.jit import F64, I32, U64, F32s, I32s, allocating_helper, helper, kernel
from picrf._stages.reranker.lexicon import phrase_key
from picrf._stages.reranker.span_features import ABBREVIATION, COPIES, OWN, SHAPE, log, log_odds

_COUNT, _TOTAL, _BEST, _SECOND = range(4)
_ANY_TYPE = -1


class Definitions(NamedTuple):
    """The abbreviations that some notes define."""

    ends: I32
    """The last token of each long form. Note n has `ends[bounds[n] : bounds[n + 1]]`."""
    bounds: I32
    long_firsts: I32
    shorts: U64
    """For the last token of each long form: its first token plus one, and the short form."""


@kernel
def by_note(found: I32s, keys: U64, notes: I32) -> Definitions:
    """From what `find_definitions` gives."""
    long_firsts, shorts = np.zeros(len(keys), np.int32), np.empty(len(keys), np.uint64)
    ends = np.empty(len(found), np.int32)
    for n, (first, bracket, last) in enumerate(found):
        ends[n], long_firsts[bracket - 1] = bracket - 1, first + 1
        shorts[bracket - 1] = phrase_key(keys, bracket + 1, last)
    return Definitions(ends, np.searchsorted(ends, notes).astype(np.int32), long_firsts, shorts)


@helper
def _row(table: U64, phrase: np.uint64, kind: Any, of_long_form: bool, claim: bool) -> np.uint64:
    """Where a phrase's mentions as one type are tallied, or those of its long form. A row that
    has not been claimed is empty."""
    key = mix(phrase, np.uint64(2 * (kind + 1) + of_long_form))
    slot = slot_of(table, key)
    if claim:
        table[slot] = key
    return slot


@allocating_helper
def mentions(
    definitions: Definitions, note: int, spans: I32s, phrases: U64, own: F64, facts: F32s
) -> None:
    """The spans are all of that note."""
    all_ends, bounds, long_firsts, shorts = definitions
    ends = all_ends[bounds[note] : bounds[note + 1]]
    table = new_table(2 * len(spans) + len(ends) + 1)  # A span claims at most four rows.
    tallies = np.zeros((len(table), 4), np.float32)
    for last in ends:
        tallies[_row(table, shorts[last], _ANY_TYPE, True, True), _COUNT] = 1

    rows = np.empty((len(spans), 2), np.uint64)
    for n in range(len(spans)):
        last, probability = spans[n, 1], np.float32(own[n])
        for which, kind in enumerate((spans[n, 2], np.int32(_ANY_TYPE))):
            row = rows[n, which] = _row(table, phrases[n], kind, False, True)
            best = tallies[row, _BEST]
            tallies[row, _COUNT] += 1
            tallies[row, _TOTAL] += probability
            tallies[row, _BEST] = max(best, probability)
            tallies[row, _SECOND] = max(tallies[row, _SECOND], min(best, probability))
            if long_firsts[last]:
                tallies[_row(table, shorts[last], kind, True, True), _TOTAL] += probability

    for n in range(len(spans)):
        first, last, kind, probability = spans[n, 0], spans[n, 1], spans[n, 2], np.float32(own[n])
        typed = rows[n, 0]
        copies, best = tallies[typed, _COUNT] - 1, tallies[typed, _BEST]
        if copies:
            best = tallies[typed, _SECOND] if best == probability else best
            total = tallies[rows[n, 1], _TOTAL]
            facts[n, COPIES] = 1
            facts[n, COPIES + 1] = log(1 + copies)
            facts[n, COPIES + 2] = (tallies[typed, _TOTAL] - probability) / copies - probability
            facts[n, COPIES + 3] = best
            facts[n, COPIES + 4] = log_odds(best) - facts[n, OWN]
            facts[n, COPIES + 5] = (total - tallies[typed, _TOTAL]) / (1 + copies)
            facts[n, COPIES + 6] = best * facts[n, SHAPE + 3]
        defined = _row(table, phrases[n], _ANY_TYPE, True, False)
        if tallies[defined, _COUNT]:
            agrees = tallies[_row(table, phrases[n], kind, True, False), _TOTAL]
            facts[n, ABBREVIATION] = 1
            facts[n, ABBREVIATION + 1] = min(agrees, 1)
            facts[n, ABBREVIATION + 2] = min(tallies[defined, _TOTAL] - agrees, 1)
        if long_firsts[last]:
            short = _row(table, shorts[last], kind, False, False)
            facts[n, ABBREVIATION + 3] = 1
            facts[n, ABBREVIATION + 4] = long_firsts[last] == first + 1
            facts[n, ABBREVIATION + 5] = tallies[short, _TOTAL] / max(tallies[short, _COUNT], 1)
