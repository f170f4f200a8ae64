"""Tagging's way from tokens to emissions.

    emissions[t] = sum of the weights of token t's features

Most features depend on one string at one position, so their weights are summed once for each
distinct string, and kept in a bounded cache. Only conjunctions are looked up token by token.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

import numpy as np

from picrf._crf.weights import Weights
from picrf._features.conjunctions import (
    Conjunctions,
    distances_to_edges,
    fill_conjunction_keys,
    shifted,
)
from picrf._features.extraction import Extractor, NewStrings, Vocabulary
from picrf._features.lookup import Lookup, add_weights
from picrf._features.sources import Strings
from picrf._features.templates import FARTHEST
from picrf._features.views import Values, single_keys_of
from picrf._runtime.jit import I32, U64, F32s, I32s, I64s, U8s, U64s, helper, kernel
from picrf._runtime.simd import LANES, if_less, load, prefetch, splat, store, table
from picrf._text.tokens import Tokens

_TOKENS_AT_ONCE = 512
_TOKENS_AHEAD = 8
_VALUES_AT_ONCE = 1024
_LANE_NUMBERS = np.arange(LANES, dtype=np.float32)
_SPARE_ROWS = 2**12
_GROWTH = 128  # To full size in one step, as each step copies the table.
_CACHE_BYTES = 2**25  # For each source, in each thread that tags.


class _Bundles(NamedTuple):
    """What one-term templates say of a batch of tokens."""

    sums: F32s
    """The summed emissions of each bundle, in rows that are not padded."""
    strings: I32s
    """By source and token: the number of its string."""
    positions: I32s
    """For each position of each source: the source, the offset, the row of `sums` for string 0, and
    the rows from one string to the next."""


@kernel
def _emit(
    bundles: _Bundles,
    conjunctions: Conjunctions,
    viewed: U64s,
    bounds: I32,
    lookup: Lookup,
    emissions: F32s,
) -> None:
    """Some tokens at a time, so that their keys and emissions stay in the cache."""
    distances = distances_to_edges(bounds)
    places = np.zeros((len(bundles.positions), _TOKENS_AT_ONCE + _TOKENS_AHEAD), np.int64)
    for start in range(0, len(emissions), _TOKENS_AT_ONCE):
        some = emissions[start : start + _TOKENS_AT_ONCE]
        _find_bundles(
            bundles, distances, start, min(len(emissions) - start, places.shape[1]), places
        )
        _sum_bundles(bundles.sums, places, some)
        shape = len(conjunctions.seeds), len(some)
        keys, rows = np.empty(shape, np.uint64), np.empty(shape, np.int32)
        fill_conjunction_keys(conjunctions, viewed, distances, start, keys)
        for template in range(shape[0]):
            for n in range(shape[1]):
                rows[template, n] = n
        add_weights(lookup, keys.ravel(), rows.ravel(), some)


@helper
def _find_bundles(bundles: _Bundles, distances: U8s, start: int, count: int, places: I64s) -> None:
    """`places[position, n]` gets where in `sums` that bundle of token `start + n` begins."""
    sums, strings, positions = bundles
    for position in range(len(positions)):
        source, offset, first, step = positions[position]
        shifted(strings[source], distances, start, offset, 0, places[position, :count])
        origin, stride = first * sums.shape[1], np.uint32(step * sums.shape[1])
        for n in range(count):
            string = np.uint32(places[position, n])
            places[position, n] = origin + np.int64(string) * np.int64(stride)


@helper
def _sum_bundles(sums: F32s, places: I64s, emissions: F32s) -> None:
    width, lanes = emissions.shape[1], load(_LANE_NUMBERS, 0)
    for n in range(len(emissions)):
        for chunk in range(0, width, LANES):
            total = splat(0.0)
            for position in range(len(places)):
                prefetch(sums, places[position, np.uint64(n + _TOKENS_AHEAD)] + chunk)
                total = total + load(sums, places[position, n] + chunk)
            unpadded = if_less(lanes, splat(sums.shape[1] - chunk), total, splat(0.0))
            store(emissions, n * width + chunk, unpadded)


@kernel
def _weigh_bundles(values: Values, readers: I32s, seeds: U64, lookup: Lookup, sums: F32s) -> None:
    """Add to new strings' rows, a few whole strings at a time, so their keys stay in the cache."""
    first = 0
    while first < len(values.key):
        stop = min(first + _VALUES_AT_ONCE, len(values.key))
        while stop < len(values.key) and values.string[stop] == values.string[stop - 1]:
            stop += 1
        keys, bundles, _, _ = single_keys_of(values, first, stop, readers, seeds)
        add_weights(lookup, keys, bundles, sums)
        first = stop


class Emitter:
    """`keys[n]` is the key of feature n of `weights`. Threads may share it."""

    def __init__(self, extractor: Extractor, keys: U64, weights: Weights) -> None:
        self.extractor, self.keys, self.weights = extractor, keys, weights
        self.columns = weights.graph.columns
        self._idle_caches: list[_Cache] = []

    @cached_property
    def lookup(self) -> Lookup:
        """A model that is only trained and saved needs none."""
        return Lookup.of(self.keys, self.weights.features, self.columns)

    def emissions(self, tokens: Tokens) -> F32s:
        return LazyEmissions(self, tokens)[0 : len(tokens)]

    def emit(self, strings: list[Strings], bounds: I32) -> F32s:
        """The emissions of whole sequences, from each source's strings."""
        extractor, count = self.extractor, int(bounds[-1])
        emissions = table(count, self.columns, np.empty)
        viewed = np.empty((len(extractor.conjoined_views), count), np.uint64)
        with self._cache() as cache:
            bundles = cache.read(strings, viewed)
            _emit(bundles, extractor.conjunctions, viewed, bounds, self.lookup, emissions)
        return emissions

    @contextmanager
    def _cache(self) -> Iterator["_Cache"]:
        """A cache that no other thread is using. After an error it is not used again."""
        try:
            cache = self._idle_caches.pop()
        except IndexError:
            cache = _Cache(self.extractor, self.lookup, self.columns)
        yield cache
        if not cache.is_full():
            self._idle_caches.append(cache)


class LazyEmissions:
    """A batch's emissions, computed when a run of rows is asked for. A long note's are too many
    to hold at once."""

    def __init__(self, emitter: Emitter, tokens: Tokens) -> None:
        self._emitter, self._bounds, extractor = emitter, tokens.sequence_bounds, emitter.extractor
        self._strings = [extractor.strings(source, tokens) for source in extractor.sources]

    def __getitem__(self, rows: slice) -> F32s:
        """The tokens beside the run are read too, since templates reach them."""
        bounds, count = self._bounds, int(self._bounds[-1])
        low, high = max(rows.start - FARTHEST, 0), min(rows.stop + FARTHEST, count)
        strings = self._strings
        if high - low < count:
            inner = bounds[bounds.searchsorted(low, "right") : bounds.searchsorted(high)]
            bounds = np.concatenate([[0], inner - low, [high - low]], dtype=np.int32)
            strings = [each.run(low, high) for each in strings]
        return self._emitter.emit(strings, bounds)[rows.start - low : rows.stop - low]


class _Cache:
    """The summed emissions of each bundle of the strings that the sources have lately given. Each
    source has its own run of rows in one table."""

    def __init__(self, extractor: Extractor, lookup: Lookup, columns: int) -> None:
        self._seeds, self._lookup, self._width = extractor.seeds, lookup, columns
        self._vocabularies = [Vocabulary(source) for source in extractor.sources]
        self._runs = [np.empty((0, columns), np.float32)] * len(self._vocabularies)
        for number, vocabulary in enumerate(self._vocabularies):
            self._remember(number, vocabulary.read_edge())

    def is_full(self) -> bool:
        return any(
            64 * len(each) + 4 * self._width * each.bundles > _CACHE_BYTES
            for each in self._vocabularies
        )

    def read(self, by_source: list[Strings], viewed: U64s) -> _Bundles:
        """It fills `viewed` on the way."""
        strings = np.empty((len(by_source), viewed.shape[1]), np.int32)
        for number, vocabulary in enumerate(self._vocabularies):
            strings[number], unseen = vocabulary.read(by_source[number])
            if unseen:
                self._remember(number, unseen)
            vocabulary.fill_views(strings[number], viewed)
        return _Bundles(self._sums, strings, self._positions)

    def _remember(self, number: int, unseen: NewStrings) -> None:
        needed = self._vocabularies[number].bundles
        if needed >= len(self._runs[number]):
            self._enlarge()
        sums = self._runs[number][unseen.first : needed]
        sums[:] = 0
        _weigh_bundles(unseen.values, unseen.readers, self._seeds, self._lookup, sums)

    def _enlarge(self) -> None:
        """Every source gets many spare rows, since one that outgrows its run has the whole table
        copied. They take no memory until they are written."""
        needs = [each.bundles for each in self._vocabularies]
        spare, most = _SPARE_ROWS + max(needs, default=0), _CACHE_BYTES // 4 // self._width
        firsts = np.cumsum([0, *(need + min(spare + _GROWTH * need, most) for need in needs)])
        size = int(firsts[-1]) * self._width
        memory = np.zeros(size + LANES, np.float32)  # A vector may begin in the last row.
        self._sums = memory[:size].reshape(-1, self._width)
        earlier, self._runs = self._runs, np.split(self._sums, firsts[1:-1])
        for old, new, need in zip(earlier, self._runs, needs, strict=True):
            new[: min(need, len(old))] = old[:need]
        positions = [
            (number, offset, firsts[number] + position, len(each.source.offsets))
            for number, each in enumerate(self._vocabularies)
            for position, offset in enumerate(each.source.offsets)
        ]
        self._positions = np.array(positions, np.int32).reshape(-1, 4)
