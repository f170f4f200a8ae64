import pytest

import picrf
from picrf._demo import training_notes, unseen_notes


@pytest.fixture(scope="session")
def notes():
    return training_notes()


@pytest.fixture(scope="session")
def texts(notes):
    return [note.text for note in [*unseen_notes(), *notes[:20]]]


@pytest.fixture(scope="session")
def model(notes):
    return picrf.train(notes, threads=1)
