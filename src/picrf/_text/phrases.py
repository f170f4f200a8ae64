"""Finding runs of tokens again, whatever their case and spacing."""

import numpy as np

from picrf._runtime.hash_tables import VALUE, Interner, expect, slot_of
from picrf._runtime.hashing import hash_spans, mix
from picrf._runtime.jit import I32, U64, I32s, kernel
from picrf._text.alphabet import ALPHABET
from picrf._text.tokens import Tokens

LONGEST_PHRASE = 64


def token_keys(tokens: Tokens) -> U64:
    return hash_spans(ALPHABET.lower.take(tokens.codes), tokens.starts, tokens.ends)


@kernel
def _prefix_keys(keys: U64, scopes: I32, firsts: I32, lengths: I32) -> U64:
    prefixes, count = np.empty(lengths.sum(), np.uint64), 0
    for phrase, first in enumerate(firsts):
        key = np.uint64(scopes[first])
        for token in range(first, first + lengths[phrase]):
            key = prefixes[count] = mix(key, keys[token])
            count += 1
    return prefixes


@kernel
def _occurrences(table: U64, whole: I32, keys: U64, scopes: I32, bounds: I32) -> I32s:
    found, count = np.empty((len(keys) + LONGEST_PHRASE, 3), np.int32), 0
    for sequence in range(len(bounds) - 1):
        stop = bounds[sequence + 1]
        for first in range(bounds[sequence], stop):
            if count + LONGEST_PHRASE > len(found):
                found = np.concatenate((found, found))
            coming = min(first + 8, len(keys) - 1)
            expect(table, mix(np.uint64(scopes[coming]), keys[coming]))
            key = np.uint64(scopes[first])
            for last in range(first, min(stop, first + LONGEST_PHRASE)):
                key = mix(key, keys[last])
                slot = slot_of(table, key)
                if table[slot] == 0:
                    break
                number = table[slot + VALUE]
                if whole[number]:
                    found[count, 0], found[count, 1], found[count, 2] = first, last, number
                    count += 1
    return found[:count]


class Phrases:
    """A set of runs of tokens, held as the keys of all their prefixes. Equal runs get one number.

    A phrase is found only among tokens of its own scope, such as its note.
    """

    def __init__(self, keys: U64, scopes: I32, firsts: I32, lengths: I32) -> None:
        prefixes = _prefix_keys(keys, scopes, firsts, lengths)
        self._interner = Interner(len(prefixes))
        self.numbers: I32 = self._interner.add(prefixes)[0][lengths.cumsum() - 1]
        self._whole = np.zeros(len(self), np.int32)
        self._whole[self.numbers] = 1

    def __len__(self) -> int:
        """One more than the greatest number."""
        return self._interner.count

    def find(self, keys: U64, scopes: I32, bounds: I32) -> I32s:
        """Every occurrence, as (first token, last token, number), in that order."""
        return _occurrences(self._interner.table, self._whole, keys, scopes, bounds)
