import numpy as np
import pytest
from engine import oracle
from engine.twins import MODELS, TYPES, edge_names, every_model, graph_of, state_names

from picrf._crf.tags import Scheme


@every_model
def test_the_edges_are_those_of_legal_tag_sequences_and_no_others(model_type, scheme):
    edges = edge_names(graph_of(model_type, scheme))
    assert len(set(edges)) == len(edges)
    assert set(edges) == set(oracle.all_edges(model_type, scheme, TYPES))


@pytest.mark.parametrize("count", [1, 2, 5, 12])
@pytest.mark.parametrize(("scheme", "per_type"), [("io", 2), ("iob2", 3), ("bioes", 5)])
def test_precursor_adds_one_outside_state_for_each_type(scheme, per_type, count):
    graph = graph_of("precursor", scheme, [f"type{n}" for n in range(count)])
    assert len(graph.states[:-1]) == per_type * count + 1


@pytest.mark.parametrize(("model_type", "scheme"), [m for m in MODELS if "unshared" not in m[0]])
def test_the_states_of_a_tag_share_its_observation_weights(model_type, scheme):
    graph = graph_of(model_type, scheme)
    tags = [tag for tag, _ in state_names(graph)[:-1]]
    assert [str(graph.tags[column]) for column in graph.column[:-1]] == tags
    assert graph.columns == len(oracle.all_tags(scheme, TYPES))


def test_unshared_precursor_has_the_same_edges_and_a_column_for_each_state():
    shared, unshared = graph_of("precursor", "iob2"), graph_of("precursor-unshared", "iob2")
    assert edge_names(unshared) == edge_names(shared)
    assert len(set(unshared.column[:-1])) == unshared.columns == 7


def test_a_type_may_be_named_like_a_tag():
    types = ("O", "B")
    edges = edge_names(graph_of("precursor", "iob2", types))
    assert set(edges) == set(oracle.all_edges("precursor", "iob2", types))


@pytest.mark.parametrize("name", ["io", "iob2", "bioes"])
def test_tags_decode_to_the_entities_that_they_spell_and_back(name):
    scheme = Scheme(name, TYPES)
    number = {str(tag): n for n, tag in enumerate(scheme.tags)}
    sequences = oracle.tag_sequences(name, TYPES, 4)
    tags = np.array([number[tag] for sequence in sequences for tag in sequence], np.int32)
    spans = scheme.decode(tags, np.arange(0, len(tags) + 1, 4, dtype=np.int32))
    assert spans.tolist() == [
        [4 * n + first, 4 * n + last, TYPES.index(kind)]
        for n, sequence in enumerate(sequences)
        for first, last, kind in oracle.entities_of(sequence)
    ]
    assert scheme.encode(spans, len(tags)).tolist() == tags.tolist()
