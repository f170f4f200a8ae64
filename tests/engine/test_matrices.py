import numpy as np
import pytest
from scipy import sparse

from picrf._runtime.matrices import added, numbering, ones_at, product, renumbered, rows_of, stacked


@pytest.mark.parametrize("rows", [0, 1, 7])
@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_each_operation_equals_the_dense_one(rows, share):
    random = np.random.default_rng(0)
    a, b, c = (
        (random.integers(-3, 4, shape) * (random.random(shape) < share)).astype(np.float32)
        for shape in [(rows, 5), (rows, 5), (5, 9)]
    )
    sparse_a, sparse_b, sparse_c = map(sparse.csr_array, (a, b, c))
    assert np.array_equal(added(sparse_a, sparse_b).toarray(), a + b)
    assert np.array_equal(product(sparse_a, sparse_c).toarray(), a @ c)
    chosen = renumbered(sparse_a, numbering(np.array([3, 0]), 5, first=1), 3)
    assert np.array_equal(chosen.toarray(), a[:, [0, 3, 0]] * [0, 1, 1])
    order = random.permutation(rows).repeat(2)
    assert np.array_equal(rows_of(sparse_a, order).toarray(), a[order])
    marks = ones_at(np.where(b != 0, np.arange(5, dtype=np.int32), -1), 5)
    assert np.array_equal(stacked([marks, sparse_a]).toarray(), np.vstack([b != 0, a]))
    assert np.array_equal(stacked([marks, marks]).toarray(), np.vstack([b != 0, b != 0]))
