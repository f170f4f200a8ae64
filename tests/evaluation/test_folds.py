import unicodedata
from collections import Counter

import pytest

from picrf import Document, PicrfError
from picrf._evaluation.folds import assign

NOTES = [Document(n, f"복통 {n}일째", meta={"patient": n // 4}) for n in range(42)]


def test_folds_are_even_and_depend_on_the_seed_but_not_on_order():
    folds = assign(NOTES, 10, None, seed=0)
    assert sorted(Counter(folds)) == list(range(1, 11))
    assert set(Counter(folds).values()) == {4, 5}
    assert assign(NOTES[::-1], 10, None, seed=0) == folds[::-1]
    assert assign(NOTES, 10, None, seed=1) != folds


@pytest.mark.parametrize("seed", range(5))
def test_copies_of_a_text_stay_together_and_join_their_patients(seed):
    text = "\ufeff" + unicodedata.normalize("NFD", NOTES[0].text) + "\r\n"
    notes = [*NOTES, Document("copy", text, meta={"patient": "5"})]

    alone, grouped = assign(notes, 10, None, seed), assign(notes, 5, "patient", seed)

    assert alone[0] == alone[-1]
    assert grouped[0] == grouped[-1] == grouped[20]
    assert all(grouped[n] == grouped[n - n % 4] for n in range(42))
    assert len(set(grouped)) == 5


@pytest.mark.parametrize(
    ("notes", "count", "key", "message"),
    [
        (NOTES[:3], 10, None, r"the corpus has 3\. Use --folds 3 or fewer"),
        (NOTES[:8], 3, "patient", "has 2, counting as one those with the same patient"),
        (NOTES[:1] * 4, 2, None, r"same text\. Use more documents"),
        (NOTES, 1, None, "2 or more"),
        (NOTES, 2.5, None, "whole number"),
        (NOTES, 2, "ward", "document 0 has no value.* keys are: patient"),
    ],
)
def test_impossible_folds_are_refused(notes, count, key, message):
    with pytest.raises(PicrfError, match=message):
        assign(notes, count, key, 0)
