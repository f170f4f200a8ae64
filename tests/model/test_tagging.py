import dataclasses
import itertools
import math
from collections import defaultdict

import pytest
from engine import oracle
from engine.twins import column_names, edge_names, every_model
from features import reading
from hypothesis import given
from hypothesis import strategies as st
from model.corpus import found, note

import picrf
from picrf import PicrfError
from picrf._model import pipeline_of

SMALL = [
    note("no [symptom chest pain] on [test CT]"),
    note("[test chest CT] for [symptom pain]\n[symptom cough] [symptom fever]"),
]


def enumerate_readings(model, lines):
    """Every reading of the lines, best first, from the model's weights and plain Python."""
    tagger, options = pipeline_of(model).stage("tagger"), model.options
    graph, transitions = tagger.weights.graph, tagger.weights.transitions
    edges = dict(zip(edge_names(graph), transitions.tolist(), strict=True))
    crf = oracle.Crf(options.model_type, options.scheme, model.types, edges)
    named = column_names(options.model_type, graph)
    (bounds, columns, values), weights = tagger.weights.features, defaultdict(float)
    for n, (first, stop) in enumerate(itertools.pairwise(bounds)):
        name = tagger.names.name(n, tagger.emitter.extractor.templates)
        for column, value in zip(columns[first:stop], values[first:stop], strict=True):
            weights[name, named[column]] = float(value)

    readings, offset = {(): 1.0}, 0
    for words in map(str.split, lines):
        scores = {
            (place, n): sum(weights[name, column] for name in reading.set2(words, place))
            for place in range(len(words))
            for n, column in enumerate(crf.columns)
        }
        starts = list(itertools.accumulate((len(word) + 1 for word in words), initial=offset))
        odds = {
            tuple(
                (starts[a], starts[b + 1] - 1, kind) for a, b, kind in oracle.entities_of(tags)
            ): math.exp(crf.score(tags, scores))
            for tags in oracle.tag_sequences(crf.scheme, crf.types, len(words))
        }
        total, offset = sum(odds.values()), starts[-1]
        readings = {a + b: p * q / total for a, p in readings.items() for b, q in odds.items()}
    return sorted(readings.items(), key=lambda reading: -reading[1])


def spans(entities):
    return tuple((entity.start, entity.end, entity.label) for entity in entities)


@every_model
def test_entities_confidences_and_readings_equal_an_enumeration(model_type, scheme):
    model = picrf.train(SMALL, model_type=model_type, scheme=scheme, features="set2", threads=1)
    lines = ["chest pain CT", "no fever"]
    truth, readings = enumerate_readings(model, lines), model.readings("\n".join(lines), 30)
    assert [r.probability for r in readings] == pytest.approx([p for _, p in truth[:30]], abs=1e-5)
    assert len({spans(r.entities) for r in readings}) == 30
    for probability, entities in readings:
        assert probability == pytest.approx(dict(truth)[spans(entities)], abs=1e-5)
        for entity, span in zip(entities, spans(entities), strict=True):
            share = sum(p for some, p in truth if span in some)
            assert entity.confidence == pytest.approx(share, abs=1e-5)
    assert model.tag("\n".join(lines)) == readings[0].entities


def test_a_short_note_has_fewer_readings_than_were_asked_for(model):
    readings = model.readings("fever", 100)
    assert len(readings) == len(model.types) + 1
    assert sum(reading.probability for reading in readings) == pytest.approx(1, abs=1e-5)
    assert model.readings("") == [(1.0, [])]


@given(st.lists(st.sampled_from(["복통", "CT상 ", "aspirin ", "\r\n", "㎎"]) | st.text(max_size=3)))
def test_entities_quote_their_note_in_order_without_overlaps(model, pieces):
    text = "".join(pieces)
    entities = model.tag(text)
    assert all(e.text == text[e.start : e.end] and 0 <= e.confidence <= 1 for e in entities)
    assert all(a.end <= b.start for a, b in itertools.pairwise(entities))


def test_a_found_entity_is_like_a_constructed_one(model, texts):
    entity = next(itertools.chain.from_iterable(model.tag_many(texts)))
    assert type(entity) is picrf.Entity
    assert entity == dataclasses.replace(entity)
    with pytest.raises(dataclasses.FrozenInstanceError):
        entity.start = 0


def test_an_empty_note_has_no_entities(model):
    assert model.tag("") == model.tag(" \r\n") == []
    assert list(model.tag_many(["", ""])) == [[], []]
    assert list(model.tag_many([])) == []


def test_an_entity_may_be_very_long():
    passage = " ".join(["and so on"] * 40)
    documents = [note(f"{n} says [quote open {passage} close] today", n) for n in range(12)]
    model = picrf.train(documents, threads=1)
    assert found(model, documents[0].text) == [(f"open {passage} close", "quote")]


def test_a_threshold_keeps_the_entities_that_reach_it(model, texts):
    entities = model.tag(texts[0])
    middle = sorted(entity.confidence for entity in entities)[len(entities) // 2]
    kept = model.tag(texts[0], threshold=middle)
    assert kept == [entity for entity in entities if entity.confidence >= middle]
    assert 0 < len(kept) < len(entities)


@pytest.mark.parametrize("threads", [1, 2])
def test_tag_many_is_lazy(model, threads):
    endless = model.tag_many(itertools.repeat("복통으로 내원"), threads=threads)
    assert next(endless) == model.tag("복통으로 내원")


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("bad", [None, "a" * 100_001], ids=["no text", "long token"])
def test_the_notes_before_a_bad_one_are_still_tagged(model, texts, bad, threads):
    results = model.tag_many([*texts[:2], bad, texts[2]], threads=threads)
    assert [next(results), next(results)] == [model.tag(text) for text in texts[:2]]
    with pytest.raises(PicrfError):
        next(results)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.tag(b"fever"), "must be a string, not bytes"),
        (lambda model: model.tag(["fever"]), "must be a string, not list"),
        (lambda model: model.tag("a", threshold=50), "from 0 to 1"),
        (lambda model: model.tag("a", threshold=math.nan), "from 0 to 1"),
        (lambda model: model.tag_many("fever"), "For one note, use tag"),
        (lambda model: model.tag_many([], threads=0), "--threads"),
        (lambda model: model.readings("a", 0), "1 to 1,000 readings"),
    ],
)
def test_a_wrong_call_is_explained(model, call, message):
    with pytest.raises(PicrfError, match=message):
        call(model)
