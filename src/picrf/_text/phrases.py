"""The phrase matcher: finding runs of tokens, whatever their letter case and spacing."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from picrf._runtime.hash_tables import LOOK_AHEAD, VALUE, Interner, expect, slot_of
from picrf._runtime.hashing import mix
from picrf._runtime.jit import I32, U8, U64, I32s, helper, kernel
from picrf._text.tokens import Tokens, tokenize

LONGEST_PHRASE = 64
"""In tokens."""

_PHRASES_AHEAD = 8
_BATCH_TERMS = 2**15


@helper
def phrase_key(keys: U64, first: int, last: int) -> np.uint64:
    """The key of the run of tokens from `first` to `last`, from the tokens' own."""
    key = np.uint64(0)
    for token in range(np.uint32(first), np.uint32(last + 1)):
        key = mix(key, keys[token])
    return key


@kernel
def _prefix_keys(keys: U64, firsts: I32, lengths: I32, total: int) -> U64:
    prefixes, count = np.empty(total, np.uint64), 0
    for phrase in range(len(firsts)):
        key = np.uint64(0)
        for token in range(firsts[phrase], firsts[phrase] + lengths[phrase]):
            key = prefixes[count] = mix(key, keys[token])
            count += 1
    return prefixes


@kernel
def _occurrences(prefixes: U64, is_phrase: U8, keys: U64, bounds: I32, found: I32s) -> int:
    """From each token that begins some phrase, go on for as long as the tokens so far do. Returns
    how many phrases there are. `found` holds them all if it has more rows than that.

    No CPU can predict which tokens begin a phrase, so a first pass lists those with no branch.
    """
    openings = np.zeros(len(keys) + LOOK_AHEAD, np.uint64)
    for token in range(len(keys)):
        openings[token] = mix(np.uint64(0), keys[token])
    firsts, listed = np.zeros(len(openings), np.uint32), np.uint64(0)
    for token in range(len(keys)):
        expect(prefixes, openings[np.uint64(token + LOOK_AHEAD)])
        firsts[listed] = token
        listed += np.uint64(prefixes[slot_of(prefixes, openings[token])] != 0)

    count, sequence, final = 0, np.uint64(0), len(keys) - 1
    for n in range(listed):
        first, coming = firsts[n], firsts[n + np.uint64(_PHRASES_AHEAD)]
        following = keys[np.uint32(min(coming + 1, final))]
        expect(prefixes, mix(openings[coming], following))
        while bounds[sequence] <= first:
            sequence += np.uint64(1)
        key = np.uint64(0)
        for last in range(first, np.uint32(min(bounds[sequence], first + LONGEST_PHRASE))):
            key = mix(key, keys[last])
            slot = slot_of(prefixes, key)
            if prefixes[slot] == 0:
                break
            number, row = prefixes[slot + VALUE], np.uint64(min(count, len(found) - 1))
            found[row, 0], found[row, 1], found[row, 2] = first, last, number
            count += is_phrase[number]
    return count


class Phrases:
    """A set of runs of tokens, held as a hash table of all their prefixes.

    Phrase n has the tokens `keys[firsts[n] : firsts[n] + lengths[n]]`, at least one, and is found
    as `numbers[n]`. Equal phrases share a number.
    """

    def __init__(self, keys: U64, firsts: I32, lengths: I32) -> None:
        prefixes = _prefix_keys(keys, firsts, lengths, int(lengths.sum()))
        self._prefixes = Interner(len(prefixes))
        self.numbers: I32 = self._prefixes.add(prefixes)[0][lengths.cumsum() - 1]
        self._is_phrase = np.zeros(len(self), np.uint8)
        self._is_phrase[self.numbers] = 1

    @classmethod
    def end_to_end(cls, keys: U64, lengths: Sequence[int] | I32) -> Self:
        """Phrases that lie one after another in `keys`."""
        sizes = np.asarray(lengths, np.int32)
        return cls(keys, sizes.cumsum(dtype=np.int32) - sizes, sizes)

    def __len__(self) -> int:
        """One more than the greatest number."""
        return self._prefixes.count

    def find(self, tokens: Tokens, bounds: I32 | None = None) -> I32s:
        """Every occurrence as (first token, last token, number), in order. None crosses `bounds`,
        which by default are those of the sequences."""
        bounds = tokens.sequence_bounds if bounds is None else bounds
        room = len(tokens)
        while True:
            found = np.empty((room + 1, 3), np.int32)
            count = _occurrences(self._prefixes.table, self._is_phrase, tokens.keys, bounds, found)
            if count <= room:
                return found[:count]
            room = count


def tokenize_terms(terms: Sequence[str]) -> Iterator[Tokens]:
    """A list's terms as notes, in batches that bound the memory."""
    for first in range(0, len(terms), _BATCH_TERMS):
        yield tokenize(terms[first : first + _BATCH_TERMS], "document")
