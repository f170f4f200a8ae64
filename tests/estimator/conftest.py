import random

import pytest

_WORDS = {
    "O": ["the", "with", "and", "was", "mild", "으로"],
    "B-symptom": ["fever", "chest", "복통", "mild"],
    "I-symptom": ["pain", "fever"],
    "B-test": ["CT", "chest", "MRI"],
}
_FOLLOWERS = {
    "O": ["O", "O", "B-symptom", "B-test"],
    "B-symptom": ["I-symptom", "O"],
    "I-symptom": ["O", "B-test"],
    "B-test": ["O"],
}


def _sequences(count, seed):
    """Some words have two labels and some labels are noise, so no model is sure of everything."""
    draw, X, y = random.Random(seed), [], []
    for _ in range(count):
        labels = [draw.choice(["O", "B-symptom", "B-test"])]
        for _ in range(draw.randrange(8)):
            labels.append(draw.choice(_FOLLOWERS[labels[-1]]))
        words = [draw.choice(_WORDS[each if draw.random() < 0.9 else "O"]) for each in labels]
        X.append(
            [
                {"bias": 1.0, "word": word, "upper": word.isupper(), "length": len(word) / 4}
                for word in words
            ]
        )
        y.append(labels)
    return X, y


@pytest.fixture
def training():
    return _sequences(60, seed=1)


@pytest.fixture
def unseen():
    return _sequences(25, seed=2)


@pytest.fixture
def crf(training):
    from picrf import CRF

    return CRF().fit(*training)
