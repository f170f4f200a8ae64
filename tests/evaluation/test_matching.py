from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from picrf import Entity
from picrf._evaluation.matching import match

entities = st.lists(
    st.builds(
        lambda start, length, label: Entity(start, start + length, label),
        st.integers(0, 12),
        st.integers(1, 6),
        st.sampled_from("AB"),
    ),
    unique=True,
    max_size=10,
)


def overlap(one, other):
    return one.start < other.end and other.start < one.end


@settings(max_examples=300)
@given(entities, entities)
def test_each_entity_has_one_fate_and_as_many_boundaries_are_paired_as_can_be(gold, predicted):
    matches = match(gold, predicted)

    assert Counter(each.gold for each in matches if each.gold) == Counter(gold)
    assert Counter(each.predicted for each in matches if each.predicted) == Counter(predicted)
    for kind, one, other in matches:
        if one and other:
            assert overlap(one, other)
            assert (one.label != other.label) == (kind == "wrong_type")
            assert (one == other) == (kind == "correct")
    missed = [each.gold for each in matches if each.kind == "missed"]
    spurious = [each.predicted for each in matches if each.kind == "spurious"]
    assert not any(overlap(one, other) for one in missed for other in spurious)

    rows, columns = set(gold) - set(predicted), set(predicted) - set(gold)
    fits = np.array([[overlap(a, b) and a.label == b.label for b in columns] for a in rows], int)
    most = fits[linear_sum_assignment(fits, maximize=True)].sum() if fits.size else 0
    assert sum(each.kind == "wrong_boundary" for each in matches) == most
