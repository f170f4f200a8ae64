"""Finding the names that share most of a mention's runs of three letters.

A trigram g weighs idf(g)^2, and a string is the set of its trigrams. With `shared` the weight of
those that a mention and a name both have,

    similarity = (shared / mention's weight)^0.4 * (shared / name's weight)^0.6

This is the cosine of TF-IDF, tilted: a name that says more than the mention is a worse guess than
one that says less. Saved models depend on it, and on the constants, as version 1 of the stage.
"""

from typing import NamedTuple, Self

import numpy as np

from picrf._runtime.jit import F32, I32, U8, U32, F32s, I32s, helper, kernel
from picrf._text.alphabet import to_codes

END = "\n"
"""Follows each string."""

_BITS = 18
"""Trigrams are hashed to numbers of this size."""
_TILT = 0.6
_POSTINGS, _NAMES_PER_POSTING = 3000, 25
_SHORTLIST, _BEST = 24, 8
_END, _SPACE = ord(END), ord(" ")


class Trigrams(NamedTuple):
    bounds: I32
    grams: I32
    """Name n has `grams[bounds[n] : bounds[n + 1]]`."""
    posting_bounds: I32
    postings: I32
    """And the reverse: the names that have each trigram."""
    weights: F32
    scales: F32
    """By name, its weight^-0.6."""

    @classmethod
    def of(cls, names: str) -> Self:
        bounds, grams = _trigrams(to_codes(names))
        posting_bounds, postings = _invert(bounds, grams)
        counts = np.diff(posting_bounds).clip(min=1)
        weights = (np.log(len(bounds) / (counts + 1)) + 1).astype(np.float32) ** 2
        return cls(
            bounds, grams, posting_bounds, postings, weights, _scales(bounds, grams, weights)
        )

    def nearest(self, mentions: str, labels: I32s, label_of: I32) -> tuple[I32s, F32s, F32s]:
        """For each mention a few names, best first and then -1; their similarities; and their
        *overlaps*, the greater of the two ratios. A name's label must be one of the two in the
        mention's row of `labels`."""
        workspace = np.zeros(len(self.scales), np.float32), np.zeros(2**_BITS, np.uint8)
        bounds, grams = _trigrams(to_codes(mentions))
        names, similarities = _nearest(self, label_of, bounds, grams, labels, *workspace)
        # The ratios differ by the ratio of the two weights, which is that of their scales.
        ratios = (_scales(bounds, grams, self.weights)[:, None] / self.scales[names]) ** (1 / _TILT)
        return names, similarities, similarities * np.maximum(ratios**_TILT, ratios ** (_TILT - 1))


@kernel
def _trigrams(codes: U32) -> tuple[I32, I32]:
    """Each string's distinct trigrams, but for those that reach from one word into the next."""
    bounds, grams = np.zeros((codes == _END).sum() + 1, np.int32), np.empty(len(codes), np.int32)
    string = count = 0
    for place in range(len(codes)):
        if codes[place] == _END:
            string += 1
            bounds[string] = count
        elif place >= 2 and codes[place - 2] != _END and codes[place - 1] not in (_END, _SPACE):
            key = np.uint64(0)
            for letter in range(place - 2, place + 1):
                key = (key + np.uint64(codes[letter])) * np.uint64(0x9E3779B97F4A7C15)
            gram, repeats = np.int32(key >> np.uint64(64 - _BITS)), 0
            for earlier in range(bounds[string], count):
                repeats += grams[earlier] == gram
            grams[count] = gram
            count += not repeats
    return bounds, grams[:count]


@kernel
def _invert(bounds: I32, grams: I32) -> tuple[I32, I32]:
    starts, postings = np.zeros(2**_BITS + 2, np.int32), np.empty_like(grams)
    for gram in grams:
        starts[gram + 2] += 1
    for gram in range(1, len(starts)):
        starts[gram] += starts[gram - 1]
    for name in range(len(bounds) - 1):
        for gram in grams[bounds[name] : bounds[name + 1]]:
            postings[starts[gram + 1]] = name
            starts[gram + 1] += 1
    return starts[:-1], postings


@kernel
def _scales(bounds: I32, grams: I32, weights: F32) -> F32:
    scales = np.empty(len(bounds) - 1, np.float32)
    for name in range(len(scales)):
        total = 0.0
        for gram in grams[bounds[name] : bounds[name + 1]]:
            total += weights[gram]
        scales[name] = max(total, 1.0) ** -_TILT
    return scales


@kernel
def _nearest(
    index: Trigrams, label_of: I32, bounds: I32, grams: I32, labels: I32s, sums: F32, is_own: U8
) -> tuple[I32s, F32s]:
    """Reading all of a mention's postings would cost most and tell least at its common trigrams.
    So the rare ones, up to a budget, make a shortlist, and only that is compared in full."""
    best = np.full((len(labels), _BEST), -1, np.int32)
    similarities = np.zeros((len(labels), _BEST), np.float32)
    shortlist, rough = np.empty(_SHORTLIST, np.int32), np.empty(_SHORTLIST, np.float32)
    touched = np.empty(len(sums) + 1, np.int32)
    for n in range(len(labels)):
        own = grams[bounds[n] : bounds[n + 1]]
        own = own[np.argsort(-index.weights[own], kind="mergesort")]
        shortlist[:], rough[:], weight = -1, 0, 0.0
        for name in touched[: _add_rare(index, own, sums, touched)]:
            score, sums[name] = sums[name] * index.scales[name], 0
            if score >= rough[-1] and label_of[name] in (labels[n, 0], labels[n, 1]):
                _insert(shortlist, rough, name, score)
        for gram in own:
            is_own[gram] = 1
            weight += index.weights[gram]
        for name in shortlist:
            if name >= 0:
                shared = 0.0
                for gram in index.grams[index.bounds[name] : index.bounds[name + 1]]:
                    shared += index.weights[gram] * is_own[gram]
                similarity = shared * index.scales[name] * weight ** (_TILT - 1)
                _insert(best[n], similarities[n], name, np.float32(similarity))
        for gram in own:
            is_own[gram] = 0
    return best, similarities


@helper
def _add_rare(index: Trigrams, rarest_first: I32, sums: F32, touched: I32) -> int:
    """Add trigrams' weights to their names' `sums`. Return how many names `touched` lists."""
    budget, count = max(_POSTINGS, len(sums) // _NAMES_PER_POSTING), 0
    for gram in rarest_first:
        start, stop = index.posting_bounds[gram], index.posting_bounds[gram + 1]
        budget -= stop - start
        if budget < 0 and count:
            break
        for posting in range(np.uint32(start), np.uint32(stop)):
            name = np.uint32(index.postings[posting])
            touched[np.uint32(count)] = name
            count += sums[name] == 0
            sums[name] += index.weights[gram]
    return count


@helper
def _insert(names: I32, scores: F32, name: np.int32, score: np.float32) -> None:
    """Into a ranking, whose last drops out. Of equals the earlier name ranks higher."""
    place = len(names)
    while place and (score, -name) > (scores[place - 1], -names[place - 1]):
        place -= 1
        if place + 1 < len(names):
            names[place + 1], scores[place + 1] = names[place], scores[place]
    if place < len(names):
        names[place], scores[place] = name, score
