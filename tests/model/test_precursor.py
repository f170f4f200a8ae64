"""What the paper's model is, and what it can learn that the others cannot."""

import random

import pytest
from model.corpus import note

import picrf
from picrf._model import pipeline_of

CYCLE = ["symptom", "test", "diagnosis", "medication"]
FILLERS = [a + b for a in "bcdfghjk" for b in ("an", "el", "ix", "or", "us")]


def planted(count, seed):
    """A cue, 6 to 30 fillers, and a target whose type is the one after the cue's."""
    choose = random.Random(seed)
    for n in range(count):
        cue, after = CYCLE[n % 4], CYCLE[(n + 1) % 4]
        fillers = " ".join(choose.choices(FILLERS, k=choose.randint(6, 30)))
        yield note(f"[{cue} cue{cue}] {fillers} [{after} target]", n)


@pytest.mark.parametrize(
    ("model_type", "least", "most"),
    [("precursor", 0.99, 1), ("first-order", 0, 0.3), ("second-order", 0, 0.3)],
)
def test_only_precursor_carries_a_type_across_the_fillers(model_type, least, most):
    model = picrf.train(planted(2000, seed=0), model_type=model_type, features="set1", threads=1)
    unseen = list(planted(2000, seed=1))
    right = 0
    for document, entities in zip(unseen, model.tag_many(unseen, threads=1), strict=True):
        target = document.entities[-1]
        right += (target.start, target.end, target.label) in [
            (entity.start, entity.end, entity.label) for entity in entities
        ]
    assert least <= right / len(unseen) <= most


@pytest.mark.parametrize(("context", "readings"), [("sentence", 1), ("line", 1), ("document", 4)])
def test_memory_starts_afresh_with_each_sequence(context, readings):
    documents = [
        note(f"[{cue} cue{cue}] a b c\nd e f [{after} target]")
        for cue, after in zip(CYCLE, CYCLE[1:] + CYCLE[:1], strict=True)
    ]
    model = picrf.train(documents * 20, features="set1", context=context, threads=1)
    assert len({model.tag(document.text)[-1].label for document in documents}) == readings


@pytest.mark.parametrize("features", ["set1", "set2"])
def test_precursor_has_2n_plus_1_states_and_the_observation_weights_of_first_order(notes, features):
    def observation_weights(model):
        tagger = pipeline_of(model).stage("tagger")
        bounds, columns, _ = tagger.weights.features
        return tagger.emitter.keys.tolist(), bounds.tolist(), columns.tolist()

    first, precursor = (
        picrf.train(notes, model_type=name, features=features, scheme="io", threads=1)
        for name in ("first-order", "precursor")
    )
    assert len(precursor.types) == 5
    assert first.describe()["training"]["states"] == 6
    assert precursor.describe()["training"]["states"] == 11
    assert observation_weights(precursor) == observation_weights(first)
