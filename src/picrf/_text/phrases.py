"""The phrase matcher: finding runs of tokens, whatever their letter case and spacing."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from picrf._runtime.hash_tables import VALUE, Interner, expect, slot_of
from picrf._runtime.hashing import mix
from picrf._runtime.jit import I32, U8, U64, I32s, helper, kernel
from picrf._text.tokens import Tokens, tokenize

LONGEST_PHRASE = 64
"""In tokens."""

_TOKENS_AHEAD = 8
_BATCH_TERMS = 2**15


@helper
def phrase_key(keys: U64, first: int, last: int) -> np.uint64:
    """The key of the run of tokens from `first` to `last`, from the tokens' own."""
    key = np.uint64(0)
    for token in range(np.uint32(first), np.uint32(last + 1)):
        key = mix(key, keys[token])
    return key


@kernel
def _prefix_keys(keys: U64, firsts: I32, lengths: I32) -> U64:
    prefixes, count = np.empty(lengths.sum(), np.uint64), 0
    for phrase, first in enumerate(firsts):
        key = np.uint64(0)
        for token in range(first, first + lengths[phrase]):
            key = prefixes[count] = mix(key, keys[token])
            count += 1
    return prefixes


@kernel
def _occurrences(prefixes: U64, is_phrase: U8, keys: U64, bounds: I32) -> I32s:
    """From each token, go on for as long as the tokens so far begin some phrase."""
    found, count = np.empty((len(keys) + LONGEST_PHRASE, 3), np.int32), 0
    for sequence in range(len(bounds) - 1):
        stop = bounds[sequence + 1]
        for first in range(bounds[sequence], stop):
            if count + LONGEST_PHRASE > len(found):
                found = np.concatenate((found, found))
            key = np.uint64(0)
            # In a long list most words begin some phrase, so the second look-up is as likely.
            ahead = min(first + _TOKENS_AHEAD, len(keys) - 1)
            opening = mix(key, keys[ahead])
            expect(prefixes, opening)
            expect(prefixes, mix(opening, keys[min(ahead + 1, len(keys) - 1)]))
            for last in range(first, min(stop, first + LONGEST_PHRASE)):
                key = mix(key, keys[last])
                slot = slot_of(prefixes, key)
                if prefixes[slot] == 0:
                    break
                number = prefixes[slot + VALUE]
                if is_phrase[number]:
                    found[count, 0], found[count, 1], found[count, 2] = first, last, number
                    count += 1
    return found[:count]


class Phrases:
    """A set of runs of tokens, held as a hash table of all their prefixes.

    Phrase n has the tokens `keys[firsts[n] : firsts[n] + lengths[n]]`, at least one, and is found
    as `numbers[n]`. Equal phrases share a number.
    """

    def __init__(self, keys: U64, firsts: I32, lengths: I32) -> None:
        prefixes = _prefix_keys(keys, firsts, lengths)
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
        return _occurrences(self._prefixes.table, self._is_phrase, tokens.keys, bounds)


def tokenize_terms(terms: Sequence[str]) -> Iterator[Tokens]:
    """A list's terms as notes, in batches that bound the memory."""
    for first in range(0, len(terms), _BATCH_TERMS):
        yield tokenize(terms[first : first + _BATCH_TERMS], "document")
