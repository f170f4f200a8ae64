"""For tagging: each token's score in each column."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from picrf._engine.vectors import LANES, load, prefetch, store, table
from picrf._features.extraction import EMPTY, Extractor, Fresh, Source, Vocabulary
from picrf._features.joints import Joints, fill_joint_keys, room_around
from picrf._features.lookup import AttributeScores, Lookup, add_weights
from picrf._features.phrases import token_keys
from picrf._jit import I32, U64, F32s, U64s, kernel
from picrf._text.tokens import Tokens

_WORDS = ("token", "lower")
_TOKENS_AT_ONCE = 128
_CACHE_BYTES = 2**25  # For each source, in each thread that tags.


@kernel
def _add_bundles(bundles: F32s, strings: I32, offsets: I32, bounds: I32, scores: F32s) -> None:
    width, slots = scores.shape[1], len(offsets)
    if slots == 1 and offsets[0] == 0:
        for token, string in enumerate(strings):
            for chunk in range(0, width if string != EMPTY else 0, LANES):
                total = load(scores, token * width + chunk) + load(bundles, string * width + chunk)
                store(scores, token * width + chunk, total)
        return
    for sequence in range(len(bounds) - 1):
        first, stop = bounds[sequence], bounds[sequence + 1]
        for token in range(first, stop):
            coming = strings[np.uint64(min(token + 8, len(strings) - 1))]
            for chunk in range(0, width, LANES):
                total = load(scores, token * width + chunk)
                for slot in range(slots):
                    other = token + offsets[slot]
                    string = strings[np.uint64(other)] if first <= other < stop else 0
                    prefetch(bundles, (coming * slots + slot) * width + chunk)
                    total = total + load(bundles, (string * slots + slot) * width + chunk)
                store(scores, token * width + chunk, total)


@kernel
def _add_joints(joints: Joints, seen: U64s, bounds: I32, lookup: Lookup, scores: F32s) -> None:
    """A few tokens at a time, so that their keys stay in the fastest cache."""
    room = room_around(bounds)
    for start in range(0, len(scores), _TOKENS_AT_ONCE):
        shape = len(joints.seeds), min(len(scores) - start, _TOKENS_AT_ONCE)
        keys, rows = np.empty(shape, np.uint64), np.empty(shape, np.int32)
        fill_joint_keys(joints, seen, room, start, keys)
        for template in range(shape[0]):
            for n in range(shape[1]):
                rows[template, n] = start + n
        add_weights(lookup, keys.ravel(), rows.ravel(), scores)


class Scorer:
    def __init__(self, extractor: Extractor, attributes: AttributeScores, columns: int) -> None:
        self.extractor, self.attributes, self.columns = extractor, attributes, columns
        self.lookup = Lookup.of(attributes, columns)
        self._idle_caches: list[list[_Cache]] = []

    def read(self, tokens: Tokens) -> tuple[F32s, U64]:
        """The tokens' scores, and their `token_keys`, which most feature sets make on the way."""
        scores, joined = table(len(tokens), self.columns), self.extractor.joined
        seen = np.empty((len(joined), len(tokens)), np.uint64)
        with self._caches() as caches:
            for cache in caches:
                cache.add_to(scores, seen, tokens)
        _add_joints(self.extractor.joints, seen, tokens.sequence_bounds, self.lookup, scores)
        return scores, seen[joined.index(_WORDS)] if _WORDS in joined else token_keys(tokens)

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

    def add_to(self, scores: F32s, seen: U64s, tokens: Tokens) -> None:
        strings, fresh = self._vocabulary.read(tokens)
        if len(self.source.offsets):
            if fresh:
                self._remember(fresh)
            _add_bundles(
                self._bundles, strings, self.source.offsets, tokens.sequence_bounds, scores
            )
        self._vocabulary.see(strings, seen)

    def _remember(self, fresh: Fresh) -> None:
        needed = len(self._vocabulary) * len(self.source.offsets)
        if needed > len(self._bundles):
            known = self._bundles[: fresh.first]
            # Spare rows take no memory until they are written.
            spare = min(8 * needed, _CACHE_BYTES // (4 * known.shape[1]))
            self._bundles = table(needed + spare, self._scorer.columns, np.empty)
            self._bundles[: fresh.first] = known
        self._bundles[fresh.first : needed] = 0
        self._scorer.lookup.add(fresh.keys, fresh.bundle, self._bundles[fresh.first :])
