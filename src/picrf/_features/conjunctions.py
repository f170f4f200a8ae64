"""Conjunctions: the keys of templates that join several terms, such as a pair of words."""

from typing import Any, NamedTuple

import numpy as np

from picrf._features.templates import FARTHEST
from picrf._runtime.hashing import mix
from picrf._runtime.jit import I32, U64, I32s, U8s, U64s, allocating_helper, helper, kernel


class Conjunctions(NamedTuple):
    terms: I32s
    """By template: for each term its row of `viewed` and its offset, and then -1s."""
    seeds: U64
    edge: U64
    """The value beyond a sequence's edge."""


@kernel
def conjunction_keys(conjunctions: Conjunctions, viewed: U64s, bounds: I32) -> U64s:
    """Each token's key for each template, or 0 if a term has no value there. `viewed` holds each
    token's value under each view."""
    keys = np.empty((len(conjunctions.seeds), viewed.shape[1]), np.uint64)
    fill_conjunction_keys(conjunctions, viewed, distances_to_edges(bounds), 0, keys)
    return keys


@helper
def distances_to_edges(bounds: I32) -> U8s:
    """How many tokens of its sequence lie before each token, and how many after it."""
    distances = np.full((2, bounds[-1]), FARTHEST, np.uint8)
    for sequence in range(len(bounds) - 1):
        first, stop = bounds[sequence], bounds[sequence + 1]
        for n in range(min(stop - first, FARTHEST)):
            distances[0, first + n] = distances[1, stop - 1 - n] = n
    return distances


@helper
def shifted(values: Any, distances: U8s, start: int, offset: int, edge: Any, found: Any) -> None:
    """For the tokens from `start` on, the value `offset` tokens away, or `edge` if that lies beyond
    the sequence. Reading first and choosing after avoids masked loads, which are slow."""
    low, high = max(-start - offset, 0), min(len(values) - start - offset, len(found))
    side, here, there = int(offset > 0), np.uint64(start), np.uint64(start + offset)
    for n in range(np.uint64(low), np.uint64(max(low, high))):
        value = values[there + n]
        found[n] = value if distances[side, here + n] >= abs(offset) else edge
    for n in range(min(low, len(found))):
        found[n] = edge
    for n in range(max(high, 0), len(found)):
        found[n] = edge


@kernel
def neighbours(bounds: I32, offset: int) -> I32:
    """For each token, the token `offset` away, or -1 if that lies beyond its sequence."""
    tokens = np.arange(bounds[-1]).astype(np.int32)
    found = np.empty_like(tokens)
    shifted(tokens, distances_to_edges(bounds), 0, offset, -1, found)
    return found


@allocating_helper
def fill_conjunction_keys(
    conjunctions: Conjunctions, viewed: U64s, distances: U8s, start: int, keys: U64s
) -> None:
    """`conjunction_keys` for the tokens from `start` on."""
    (terms, seeds, edges), values = conjunctions, np.empty(keys.shape[1], np.uint64)
    nothing = np.uint64(0)  # Beside a plain 0, a key would become a float.
    for template in range(len(seeds)):
        seed = seeds[template]
        for term in range(0, terms.shape[1], 2):
            row, offset = terms[template, term], terms[template, term + 1]
            if row < 0:
                break
            shifted(viewed[row], distances, start, offset, edges[0], values)
            for n in range(len(values)):
                key = keys[template, n] if term else seed
                mixed = mix(key, values[n])
                keys[template, n] = nothing if (key == nothing) | (values[n] == nothing) else mixed
