"""The tables of keys, against Python's dictionaries."""

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from picrf._crf.weights import FeatureWeights
from picrf._features.lookup import Lookup, add_weights
from picrf._runtime.hash_tables import Interner
from picrf._runtime.hashing import hash_spans
from picrf._runtime.simd import table


@numba.njit
def add(lookup, keys, rows, emissions):
    add_weights(lookup, keys, rows, emissions)


def crowded_keys(random, count):
    """Distinct keys that all want the last few slots of any table, so that searches wrap around."""
    high = random.choice(2**31, count, replace=False).astype(np.uint64) << np.uint64(32)
    return high | np.uint64(2**63 + 2**24 - 1) - random.integers(0, 8, count, np.uint64)


def random_lookup(random, known, columns):
    """Some keys have no weight, some a few, and some one in every column."""
    keys = crowded_keys(random, known + 200)
    shape, fullness = (known, columns), random.choice([0, 0.05, 0.3, 1], (known, 1))
    weights = (random.normal(size=shape) * (random.random(shape) < fullness)).astype(np.float32)
    stored = sparse.csr_array(weights)
    features = FeatureWeights(stored.indptr, stored.indices, stored.data)
    lookup = Lookup.of(keys[:known], features, columns)
    return lookup, np.append(keys, np.uint64(0)), np.pad(weights, ((0, 201), (0, 0)))


@pytest.mark.parametrize("known", [0, 1, 255, 256])
@pytest.mark.parametrize("columns", [1, 21, 165])
def test_each_known_key_adds_its_weights_and_no_other_key_adds_any(known, columns):
    random = np.random.default_rng(known + columns)
    lookup, keys, weights = random_lookup(random, known, columns)
    chosen, emissions = random.integers(0, len(keys), (3, 700)), table(700, columns)
    add(lookup, keys[chosen].ravel(), np.arange(chosen.size, dtype=np.int32) % 700, emissions)
    assert_allclose(emissions[:, :columns], weights[chosen].sum(axis=0), rtol=0, atol=1e-5)


def test_a_rows_sum_does_not_depend_on_the_other_rows():
    random = np.random.default_rng(0)
    lookup, keys, _ = random_lookup(random, 500, 21)
    chosen, rows = random.choice(keys, 3000), random.integers(0, 40, 3000, np.int32)
    together, alone = table(40, 21), table(40, 21)
    add(lookup, chosen, rows, together)
    for row in range(40):
        add(lookup, chosen[rows == row], rows[rows == row], alone)
    assert together[:, :21].all()
    assert_array_equal(together, alone)


def test_keys_and_strings_are_numbered_in_the_order_in_which_they_first_come():
    random, numbers = np.random.default_rng(0), {}
    codes = random.integers(97, 103, 300, np.uint32)
    by_key, by_span = Interner(1), Interner(1)
    for count in (0, 5, 3000, 1, 3000):
        starts = random.integers(0, 290, count, np.int32)
        ends = starts + random.integers(0, 6, count, np.int32)
        strings = [codes[start:end].tobytes() for start, end in zip(starts, ends, strict=True)]
        new = [strings.index(string) for string in dict.fromkeys(strings) if string not in numbers]
        expected = [numbers.setdefault(string, len(numbers)) for string in strings]
        spans = codes, starts, ends
        for found, firsts in (by_key.add(hash_spans(*spans)), by_span.add_spans(*spans)):
            assert (found.tolist(), firsts.tolist()) == (expected, new)
