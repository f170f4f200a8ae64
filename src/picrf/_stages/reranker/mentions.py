"""What the CRF makes of a candidate's other mentions: its copies, and its long or short form."""

from typing import Any, NamedTuple

import numpy as np

from picrf._runtime.hash_tables import new_table, slot_of
from picrf._runtime.hashing import mix
from picrf._runtime.jit import F64, I32, U64, F32s, I32s, allocating_helper, helper, kernel
from picrf._stages.reranker.logarithms import log, log_odds
from picrf._stages.reranker.span_features import F
from picrf._text.phrases import phrase_key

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


def by_note(found: I32s, keys: U64, notes: I32) -> Definitions:
    """From what `find_definitions` gives."""
    ends = found[:, 1] - 1
    return Definitions(ends, ends.searchsorted(notes).astype(np.int32), *_by_token(found, keys))


@kernel
def _by_token(found: I32s, keys: U64) -> tuple[I32, U64]:
    long_firsts, shorts = np.zeros(len(keys), np.int32), np.empty(len(keys), np.uint64)
    for n in range(len(found)):
        first, bracket, last = found[n, 0], found[n, 1], found[n, 2]
        long_firsts[bracket - 1] = first + 1
        shorts[bracket - 1] = phrase_key(keys, bracket + 1, last)
    return long_firsts, shorts


@helper
def _row(table: U64, phrase: np.uint64, kind: Any, of_long_form: bool, claim: bool) -> np.uint64:
    """Where a phrase's mentions as one type are tallied, or those of its long form. A row that
    has not been claimed is empty."""
    key = mix(phrase, np.uint64(2 * (kind + 1) + of_long_form))
    place = slot_of(table, key)
    if claim:
        table[place] = key
    return place


@allocating_helper
def mentions(
    definitions: Definitions,
    note: int,
    spans: I32s,
    phrases: U64,
    probabilities: F64,
    features: F32s,
) -> None:
    """Fill in the groups `copies` and `abbreviation`. The spans are all of that note."""
    all_ends, bounds, long_firsts, shorts = definitions
    ends = all_ends[bounds[note] : bounds[note + 1]]
    table = new_table(2 * len(spans) + len(ends) + 1)  # A span claims at most four rows.
    tallies = np.zeros((len(table), 4), np.float32)
    for last in ends:
        tallies[_row(table, shorts[last], _ANY_TYPE, True, True), _COUNT] = 1

    rows = np.empty((len(spans), 2), np.uint64)
    for n in range(len(spans)):
        last, probability = spans[n, 1], np.float32(probabilities[n])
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
        first, last, kind, probability = (
            spans[n, 0],
            spans[n, 1],
            spans[n, 2],
            np.float32(probabilities[n]),
        )
        typed = rows[n, 0]
        copies, best = tallies[typed, _COUNT] - 1, tallies[typed, _BEST]
        if copies:
            best = tallies[typed, _SECOND] if best == probability else best
            total = tallies[rows[n, 1], _TOTAL]
            features[n, F.has_copies] = 1
            features[n, F.log_copies] = log(1 + copies)
            features[n, F.copies_lead] = (
                tallies[typed, _TOTAL] - probability
            ) / copies - probability
            features[n, F.best_copy] = best
            features[n, F.best_copy_lead] = log_odds(best) - features[n, F.log_odds]
            features[n, F.copies_as_other_types] = (total - tallies[typed, _TOTAL]) / (1 + copies)
            features[n, F.best_copy_if_capitals] = best * features[n, F.is_capitals]
        defined = _row(table, phrases[n], _ANY_TYPE, True, False)
        if tallies[defined, _COUNT]:
            agrees = tallies[_row(table, phrases[n], kind, True, False), _TOTAL]
            features[n, F.is_short_form] = 1
            features[n, F.long_form_agrees] = min(agrees, 1)
            features[n, F.long_form_differs] = min(tallies[defined, _TOTAL] - agrees, 1)
        if long_firsts[last]:
            short = _row(table, shorts[last], kind, False, False)
            features[n, F.precedes_short_form] = 1
            features[n, F.is_long_form] = long_firsts[last] == first + 1
            features[n, F.short_form_agrees] = tallies[short, _TOTAL] / max(
                tallies[short, _COUNT], 1
            )
