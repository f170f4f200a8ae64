"""How a candidate looks, and what lies over and beside it in its sequence."""

import math

import numpy as np

from picrf._features.sources import Strings
from picrf._runtime.jit import F32, F64, I32, U8, U64, F32s, I32s, U64s, allocating_helper, helper
from picrf._stages.reranker.logarithms import log, log_odds
from picrf._stages.reranker.span_features import F
from picrf._text.alphabet import SYLLABLE, Alphabet
from picrf._text.tokenizer import JOINED

_CAPITAL = ord("A")
_OPENERS, _CLOSERS = (ord("("), ord("[")), (ord(")"), ord("]"))


@helper
def overlaps(spans: I32s, probabilities: F64, features: F32s) -> None:
    """Fill in the groups `crf` and `overlaps`."""
    for n in range(np.uint32(len(spans))):
        first, last, kind, probability = (
            spans[n, 0],
            spans[n, 1],
            spans[n, 2],
            np.float32(probabilities[n]),
        )
        for other in range(np.uint32(n + 1), np.uint32(len(spans))):
            if spans[other, 0] > last:
                break
            shared = np.float32(min(last, spans[other, 1]) - spans[other, 0] + 1)
            starts, ends = first == spans[other, 0], last == spans[other, 1]
            typed = kind == spans[other, 2]
            for one, overlap in ((n, np.float32(probabilities[other])), (other, probability)):
                features[one, F.other_types] += overlap * np.float32(starts & ends)
                features[one, F.other_ends] += overlap * np.float32(starts & typed)
                features[one, F.other_starts] += overlap * np.float32(ends & typed)
                features[one, F.covered_by_type] += overlap * (shared * np.float32(typed))
                features[one, F.covered] += overlap * shared
        features[n, F.covered_by_type] /= np.float32(last - first + 1)
        features[n, F.covered] /= np.float32(last - first + 1)
        features[n, F.log_odds], features[n, F.probability] = (
            log_odds(probabilities[n]),
            probability,
        )


@helper
def shape(tokens: Strings, gaps: U8, alphabet: Alphabet, span: I32, features: F32) -> None:
    """Fill in one candidate's group `shape`."""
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
    features[F.log_tokens], features[F.log_characters] = log(span[1] - span[0] + 1), log(letters)
    features[F.is_one_token] = first == last
    features[F.is_capitals] = 2 * capitals > letters
    features[F.is_unbalanced] = depth != 0
    for side in range(2):
        token = span[1] + 1 if side else span[0]
        if 0 < token < len(gaps) and gaps[token] == JOINED:
            before, after = kinds[codes[starts[token - 1]]], kinds[codes[starts[token]]]
            features[F.ends_in_word if side else F.starts_in_word] = min(before, after) >= SYLLABLE


@allocating_helper
def neighbours(keys: U64, sequences: I32, spans: I32s, probabilities: F64, features: F32s) -> U64s:
    """Fill in the group `list`. Return the keys of the tokens before and after each candidate, or
    0 at the sequence's edge."""
    beside = np.zeros((len(spans), 2), np.uint64)
    sequence = stop = types = 0
    for n in range(len(spans)):
        types = max(types, spans[n, 2] + 1)
    totals = np.zeros(types)
    while stop < len(spans):
        start = stop
        while sequences[sequence + 1] <= spans[start, 0]:
            sequence += 1
        while stop < len(spans) and spans[stop, 0] < sequences[sequence + 1]:
            totals[spans[stop, 2]] += probabilities[stop]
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
                features[later, F.type_before] += probabilities[n] * (follows & typed)
                features[n, F.type_after] += probabilities[later] * (follows & typed)
                features[later, F.any_before] += probabilities[n] * follows
                features[n, F.any_after] += probabilities[later] * follows
            features[n, F.type_in_sentence] = math.sqrt(totals[kind] - probabilities[n])
        for n in range(start, stop):
            totals[spans[n, 2]] = 0
    return beside
