from picrf import Document, Entity
from picrf._evaluation.distances import band, describe, distances
from picrf._text import sentences

TEXT = "fever cough and then left chest pain\nno rash"
ENTITIES = [Entity(*span, "S") for span in [(0, 5), (6, 11), (21, 36), (26, 31), (40, 44)]]


def test_distance_counts_tokens_within_a_sequence_and_skips_what_overlaps():
    assert distances(sentences(TEXT), ENTITIES) == [None, 1, 3, 4, None]


def test_entities_that_share_a_token_are_adjacent():
    assert distances([[(0, 6)]], [Entity(0, 3, "A"), Entity(3, 6, "B")]) == [None, 1]


def test_bands():
    expected = ["none before", "1", "2", "3", "4-5", "4-5", "6-10", "6-10", "11+"]
    assert list(map(band, [None, 1, 2, 3, 4, 5, 6, 10, 11])) == expected


def test_a_corpus_is_described_as_in_the_paper():
    corpus = describe([Document(1, TEXT), Document(2, "")], [ENTITIES, []], keep_tokens=False)
    assert (corpus.documents, corpus.sentences, corpus.tokens, corpus.types) == (2, 2, 9, {"S": 5})
    assert corpus.mean_distance == (1 + 3 + 4) / 3
