"""For tagging: each token's score in each column."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from picrf._engine.vectors import LANES, load, prefetch, store, table
from picrf._features.extraction import EMPTY, Extractor, Fresh, Source, Vocabulary
from picrf._features.lookup import AttributeScores, Lookup
from picrf._jit import I32, F32s, U64s, kernel
from picrf._text.tokens import Tokens

_CACHE_BYTES = 2**25  # For each source, in each thread that tags.


@kernel
def _add_bundles(bundles: F32s, strings: I32, offsets: I32, bounds: I32, scores: F32s) -> None:
    width, slots = scores.shape[1], len(offsets)
    for sequence in range(len(bounds) - 1):
        first, stop = bounds[sequence], bounds[sequence + 1]
        for token in range(first, stop):
            if slots == 1 and offsets[0] == 0 and strings[token] == EMPTY:
                continue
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
        self.lookup = Lookup(attributes)
        self._idle_caches: list[list[_Cache]] = []

    def scores(self, tokens: Tokens) -> F32s:
        scores, bounds = table(len(tokens), self.columns), tokens.sequence_bounds
        with self._caches() as caches:
            seen = np.concatenate([cache.add_to(scores, tokens) for cache in caches])
        self.lookup.add(self.extractor.joint_keys(seen, bounds), scores)
        return scores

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
            if fresh:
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
        self._scorer.lookup.add(fresh.keys[None], self._bundles[fresh.first :], fresh.bundle)
