"""How a candidate looks, and what lies over and beside it in its sequence."""

import math

import numpy as np

from picrf._features.sources import Strings
from picrf._runtime.jit import F32, F64, I32, U8, U64, F32s, I32s, U64s, allocating_helper, helper
from picrf._stages.reranker.span_features import NEIGHBOURS, OWN, RIVALS, SHAPE, log, log_odds
from picrf._text.alphabet import SYLLABLE, Alphabet
from picrf._text.tokenizer import JOINED

_CAPITAL = ord("A")
_OPENERS, _CLOSERS = (ord("("), ord("[")), (ord(")"), ord("]"))


@helper
def rivals(spans: I32s, own: F64, facts: F32s) -> None:
    """How probable the candidates are that overlap it: those with its edges, those of its type
    with its start or its end, and over its length those of its type and of any."""
    for n in range(np.uint32(len(spans))):
        first, last, kind, mine = spans[n, 0], spans[n, 1], spans[n, 2], np.float32(own[n])
        for other in range(np.uint32(n + 1), np.uint32(len(spans))):
            if spans[other, 0] > last:
                break
            shared = np.float32(min(last, spans[other, 1]) - spans[other, 0] + 1)
            starts, ends = first == spans[other, 0], last == spans[other, 1]
            typed = kind == spans[other, 2]
            for one, rival in ((n, np.float32(own[other])), (other, mine)):
                facts[one, RIVALS] += rival * np.float32(starts & ends)
                facts[one, RIVALS + 1] += rival * np.float32(starts & typed)
                facts[one, RIVALS + 2] += rival * np.float32(ends & typed)
                facts[one, RIVALS + 3] += rival * (shared * np.float32(typed))
                facts[one, RIVALS + 4] += rival * shared
        facts[n, RIVALS + 3] /= np.float32(last - first + 1)
        facts[n, RIVALS + 4] /= np.float32(last - first + 1)
        facts[n, OWN], facts[n, OWN + 1] = log_odds(own[n]), mine


@helper
def shape(tokens: Strings, gaps: U8, alphabet: Alphabet, span: I32, facts: F32) -> None:
    """Its length, and whether it is in capitals, leaves a bracket open, or cuts a word."""
    (codes, starts, ends), (kinds, _, shapes) = tokens, alphabet
    first, last = np.uint32(span[0]), np.uint32(span[1])
    letters = capitals = depth = 0
    for token in range(first, np.uint32(last + 1)):
        code = codes[np.uint32(starts[token])]
        depth += (code == _OPENERS[0]) + (code == _OPENERS[1])
        depth -= (code == _CLOSERS[0]) + (code == _CLOSERS[1])
        letters += ends[token] - starts[token]
    for place in range(np.uint32(starts[first]), np.uint32(ends[last])):
        capitals += shapes[codes[place]] == _CAPITAL
    facts[SHAPE], facts[SHAPE + 1] = log(span[1] - span[0] + 1), log(letters)
    facts[SHAPE + 2] = first == last
    facts[SHAPE + 3] = 2 * capitals > letters
    facts[SHAPE + 4] = depth != 0
    for side in range(2):
        token = span[1] + 1 if side else span[0]
        if 0 < token < len(gaps) and gaps[token] == JOINED:
            before, after = kinds[codes[starts[token - 1]]], kinds[codes[starts[token]]]
            facts[SHAPE + 5 + side] = min(before, after) >= SYLLABLE


@allocating_helper
def neighbours(keys: U64, sequences: I32, spans: I32s, own: F64, facts: F32s) -> U64s:
    """How probable the candidates are that lie one token before it and after it, as in a list:
    those of its type, and of any. Then how much else of its type the sequence has.

    Return the keys of the tokens before and after each, or 0 at the sequence's edge.
    """
    beside = np.zeros((len(spans), 2), np.uint64)
    totals = np.zeros(spans[:, 2].max() + 1)
    sequence, stop = np.searchsorted(sequences, spans[0, 0], "right") - 1, 0
    while stop < len(spans):
        start = stop
        while sequences[sequence + 1] <= spans[start, 0]:
            sequence += 1
        while stop < len(spans) and spans[stop, 0] < sequences[sequence + 1]:
            totals[spans[stop, 2]] += own[stop]
            stop += 1
        for n in range(start, stop):
            first, last, kind = spans[n, 0], spans[n, 1], spans[n, 2]
            if first > sequences[sequence]:
                beside[n, 0] = keys[first - 1]
            if last + 1 < sequences[sequence + 1]:
                beside[n, 1] = keys[last + 1]
            for later in range(n + 1, stop):
                if spans[later, 0] > last + 2:
                    break
                follows, typed = spans[later, 0] == last + 2, spans[later, 2] == kind
                facts[later, NEIGHBOURS] += own[n] * (follows & typed)
                facts[n, NEIGHBOURS + 1] += own[later] * (follows & typed)
                facts[later, NEIGHBOURS + 2] += own[n] * follows
                facts[n, NEIGHBOURS + 3] += own[later] * follows
            facts[n, NEIGHBOURS + 4] = math.sqrt(totals[kind] - own[n])
        for n in range(start, stop):
            totals[spans[n, 2]] = 0
    return beside
