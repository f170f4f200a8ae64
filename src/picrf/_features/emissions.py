"""For tagging: each token's score in each column."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

import numpy as np

from picrf._features.conjunctions import Conjunctions, fill_joint_keys, room_around, shifted
from picrf._features.extraction import Extractor, Fresh, Vocabulary
from picrf._features.lookup import FeatureWeights, Lookup, add_weights
from picrf._features.views import Values, single_keys_of
from picrf._runtime.jit import I32, U64, F32s, I32s, I64s, U8s, U64s, helper, kernel
from picrf._runtime.simd import LANES, if_less, load, prefetch, splat, store, table
from picrf._text.phrases import token_keys
from picrf._text.tokens import Tokens

_WORDS = ("token", "lower")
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
    """The summed scores of each bundle, in rows that are not padded."""
    strings: I32s
    """By source and token: the number of its string."""
    slots: I32s
    """For each slot of each source: the source, the offset, the row of `sums` for string 0, and
    the rows from one string to the next."""


@kernel
def _score(
    bundles: _Bundles, joints: Conjunctions, seen: U64s, bounds: I32, lookup: Lookup, scores: F32s
) -> None:
    """Some tokens at a time, so that their keys and scores stay in the cache."""
    room = room_around(bounds)
    places = np.zeros((len(bundles.slots), _TOKENS_AT_ONCE + _TOKENS_AHEAD), np.int64)
    for start in range(0, len(scores), _TOKENS_AT_ONCE):
        some = scores[start : start + _TOKENS_AT_ONCE]
        _find_bundles(bundles, room, start, min(len(scores) - start, places.shape[1]), places)
        _sum_bundles(bundles.sums, places, some)
        shape = len(joints.seeds), len(some)
        keys, rows = np.empty(shape, np.uint64), np.empty(shape, np.int32)
        fill_joint_keys(joints, seen, room, start, keys)
        for template in range(shape[0]):
            for n in range(shape[1]):
                rows[template, n] = n
        add_weights(lookup, keys.ravel(), rows.ravel(), some)


@helper
def _find_bundles(bundles: _Bundles, room: U8s, start: int, count: int, places: I64s) -> None:
    """`places[slot, n]` gets where in `sums` that bundle of token `start + n` begins."""
    sums, strings, slots = bundles
    for slot in range(len(slots)):
        source, offset, first, step = slots[slot, 0], slots[slot, 1], slots[slot, 2], slots[slot, 3]
        shifted(strings[source], room, start, offset, 0, places[slot, :count])
        origin, stride = first * sums.shape[1], np.uint32(step * sums.shape[1])
        for n in range(count):
            places[slot, n] = origin + np.int64(np.uint32(places[slot, n])) * np.int64(stride)


@helper
def _sum_bundles(sums: F32s, places: I64s, scores: F32s) -> None:
    width, lanes = scores.shape[1], load(_LANE_NUMBERS, 0)
    for n in range(len(scores)):
        for chunk in range(0, width, LANES):
            total = splat(0.0)
            for slot in range(len(places)):
                prefetch(sums, places[slot, np.uint64(n + _TOKENS_AHEAD)] + chunk)
                total = total + load(sums, places[slot, n] + chunk)
            own = if_less(lanes, splat(sums.shape[1] - chunk), total, splat(0.0))
            store(scores, n * width + chunk, own)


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


class Scorer:
    def __init__(self, extractor: Extractor, attributes: FeatureWeights, columns: int) -> None:
        self.extractor, self.attributes, self.columns = extractor, attributes, columns
        self._idle_caches: list[_Cache] = []

    @cached_property
    def lookup(self) -> Lookup:
        """A model that is only trained and saved needs none."""
        return Lookup.of(self.attributes, self.columns)

    def read(self, tokens: Tokens) -> tuple[F32s, U64]:
        """The tokens' scores, and their `token_keys`, which most feature sets make on the way."""
        scores, joined = table(len(tokens), self.columns, np.empty), self.extractor.joined
        seen, joints = np.empty((len(joined), len(tokens)), np.uint64), self.extractor.joints
        with self._cache() as cache:
            bundles = cache.read(tokens, seen)
            _score(bundles, joints, seen, tokens.sequence_bounds, self.lookup, scores)
        return scores, seen[joined.index(_WORDS)] if _WORDS in joined else token_keys(tokens)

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


class _Cache:
    """The summed scores of each bundle of the strings that the sources have lately given. Each
    source has its own run of rows in one table."""

    def __init__(self, extractor: Extractor, lookup: Lookup, columns: int) -> None:
        self._seeds, self._lookup, self._width = extractor.seeds, lookup, columns
        self._vocabularies = [Vocabulary(extractor, source) for source in extractor.sources]
        self._runs = [np.empty((0, columns), np.float32)] * len(self._vocabularies)
        for number, vocabulary in enumerate(self._vocabularies):
            self._remember(number, vocabulary.begin())

    def is_full(self) -> bool:
        return any(
            64 * len(each) + 4 * self._width * each.bundles > _CACHE_BYTES
            for each in self._vocabularies
        )

    def read(self, tokens: Tokens, seen: U64s) -> _Bundles:
        strings = np.empty((len(self._vocabularies), len(tokens)), np.int32)
        for number, vocabulary in enumerate(self._vocabularies):
            strings[number], fresh = vocabulary.read(tokens)
            if fresh:
                self._remember(number, fresh)
            vocabulary.see(strings[number], seen)
        return _Bundles(self._sums, strings, self._slots)

    def _remember(self, number: int, fresh: Fresh) -> None:
        needed = self._vocabularies[number].bundles
        if needed >= len(self._runs[number]):
            self._enlarge()
        sums = self._runs[number][fresh.first : needed]
        sums[:] = 0
        _weigh_bundles(fresh.values, fresh.readers, self._seeds, self._lookup, sums)

    def _enlarge(self) -> None:
        """Every source gets many spare rows, since one that outgrows its run has the whole table
        copied. They take no memory until they are written."""
        needs = [each.bundles for each in self._vocabularies]
        least, most = _SPARE_ROWS + max(needs, default=0), _CACHE_BYTES // 4 // self._width
        firsts = np.cumsum([0, *(need + min(least + _GROWTH * need, most) for need in needs)])
        self._sums = _untouched_rows(int(firsts[-1]), self._width)
        earlier, self._runs = self._runs, np.split(self._sums, firsts[1:-1])
        for old, new, need in zip(earlier, self._runs, needs, strict=True):
            new[: min(need, len(old))] = old[:need]
        slots = [
            (number, offset, firsts[number] + slot, len(each.source.offsets))
            for number, each in enumerate(self._vocabularies)
            for slot, offset in enumerate(each.source.offsets)
        ]
        self._slots = np.array(slots, np.int32).reshape(-1, 4)


def _untouched_rows(rows: int, width: int) -> F32s:
    """Zeros, with room after them for a vector that begins in the last row. NumPy would ask for
    huge pages, of which a short run of rows would fill little."""
    room = mmap.mmap(-1, 4 * (rows * width + LANES), access=mmap.ACCESS_COPY)
    return np.frombuffer(room, np.float32, rows * width).reshape(rows, width)
