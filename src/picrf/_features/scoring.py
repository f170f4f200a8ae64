"""For tagging: each token's score in each column."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from picrf._engine.vectors import LANES, load, prefetch, store, table
from picrf._features.extraction import Extractor, Fresh, Source, Vocabulary
from picrf._features.hashing import Numbering, expect, slot_of
from picrf._jit import F32, I32, U64, F32s, U64s, kernel
from picrf._text.tokens import Tokens

_CACHE_BYTES = 2**25  # For each source, in each thread that tags.
_STRIDE = 64


class AttributeScores(NamedTuple):
    """Attribute n adds `scores[bounds[n] : bounds[n + 1]]` to the same run of `columns`."""

    keys: U64
    bounds: I32
    columns: I32
    scores: F32


@kernel
def _add_attributes(index: U64s, entries: F32s, keys: U64, rows: I32, scores: F32s) -> None:
    """Add each key's entries, which are (column, score), to its row; if `rows` is empty, to the
    row of its own number. The index holds where a key's entries begin and end.

    Both look-ups miss the cache, so each is started for a stride of keys before any is needed.
    """
    places = np.empty(_STRIDE, np.uint64)
    for start in range(0, len(keys), _STRIDE):
        stop = min(start + _STRIDE, len(keys))
        for n in range(start, stop):
            expect(index, keys[min(n + _STRIDE, len(keys) - 1)])
            places[n - start] = place = index[slot_of(index, keys[n]), 1]
            prefetch(entries, 2 * np.int64(place >> 32))
        for n in range(start, stop):
            row, place = np.uint64(rows[n] if len(rows) else n), places[n - start]
            for entry in range(np.uint32(place >> 32), np.uint32(place)):
                scores[row, np.uint32(entries[entry, 0])] += entries[entry, 1]


@kernel
def _add_bundles(bundles: F32s, strings: I32, offsets: I32, bounds: I32, scores: F32s) -> None:
    width, slots = scores.shape[1], len(offsets)
    for sequence in range(len(bounds) - 1):
        first, stop = bounds[sequence], bounds[sequence + 1]
        for token in range(first, stop):
            coming = strings[min(token + 8, len(strings) - 1)] * slots * width
            for place in range(coming, coming + slots * width, LANES):
                prefetch(bundles, place)
            for chunk in range(0, width, LANES):
                total = load(scores, token * width + chunk)
                for slot in range(slots):
                    other = token + offsets[slot]
                    string = strings[np.uint64(other)] if first <= other < stop else 0
                    total = total + load(bundles, (string * slots + slot) * width + chunk)
                store(scores, token * width + chunk, total)


class Scorer:
    def __init__(self, extractor: Extractor, attributes: AttributeScores, columns: int) -> None:
        self.extractor, self.attributes, self.columns = extractor, attributes, columns
        numbering = Numbering(len(attributes.keys))
        _, firsts = numbering.add(attributes.keys)
        bounds = attributes.bounds.astype(np.uint64)
        places = np.append(bounds[firsts] << 32 | bounds[firsts + 1], np.uint64(0))
        self._index = numbering.table
        self._index[:, 1] = places.take(self._index[:, 1].view(np.int64)) * (self._index[:, 0] > 0)
        self._entries = np.empty((len(attributes.scores), 2), np.float32)
        self._entries[:, 0], self._entries[:, 1] = attributes.columns, attributes.scores
        self._idle_caches: list[list[_Cache]] = []

    def scores(self, tokens: Tokens) -> F32s:
        scores, bounds = table(len(tokens), self.columns), tokens.sequence_bounds
        with self._caches() as caches:
            seen = np.concatenate([cache.add_to(scores, tokens) for cache in caches])
        for template in self.extractor.joint:
            self.add(self.extractor.joint_keys(template, seen, bounds), bounds[:0], scores)
        return scores

    def add(self, keys: U64, rows: I32, scores: F32s) -> None:
        _add_attributes(self._index, self._entries, keys, rows, scores)

    @contextmanager
    def _caches(self) -> Iterator[list["_Cache"]]:
        """Caches that no other thread is using. After an error they are not used again."""
        try:
            caches = self._idle_caches.pop()
        except IndexError:
            caches = [_Cache(self, source) for source in self.extractor.sources]
        yield caches
        self._idle_caches.append(
            [_Cache(self, cache.source) if cache.is_full() else cache for cache in caches]
        )


class _Cache:
    """The summed scores of each bundle of the strings that one source has lately given."""

    def __init__(self, scorer: Scorer, source: Source) -> None:
        self.source, self._scorer = source, scorer
        self._vocabulary = Vocabulary(scorer.extractor, source)
        self._bundles = table(0, scorer.columns)
        self._remember(self._vocabulary.begin())

    def is_full(self) -> bool:
        string_bytes = 64 + 4 * len(self.source.offsets) * self._bundles.shape[1]
        return len(self._vocabulary) * string_bytes > _CACHE_BYTES

    def add_to(self, scores: F32s, tokens: Tokens) -> U64s:
        strings, fresh = self._vocabulary.read(tokens)
        if len(self.source.offsets):
            self._remember(fresh)
            _add_bundles(
                self._bundles, strings, self.source.offsets, tokens.sequence_bounds, scores
            )
        return self._vocabulary.seen(strings)

    def _remember(self, fresh: Fresh) -> None:
        needed = len(self._vocabulary) * len(self.source.offsets)
        if needed > len(self._bundles):
            known = self._bundles[: fresh.first]
            self._bundles = table(2 * needed, self._scorer.columns)
            self._bundles[: fresh.first] = known
        self._scorer.add(fresh.keys, fresh.bundle, self._bundles[fresh.first :])
