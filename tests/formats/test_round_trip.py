"""What is written is read back, for awkward texts, in each format that can hold them."""

import unicodedata
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import spans

import picrf
from picrf import Document, Entity

WORDS = [
    "복통",
    unicodedata.normalize("NFD", "발열"),
    "CT",
    "5-FU",
    "😀",
    "㎎",
    '"',
    "#",
    "\\n",
    "O",
]
GAPS = ["", " ", "  ", "\t", "\n", "\r\n", "\r\n\r\n", "\u2028", "\x85"]


@st.composite
def documents(draw, overlapping=True, gaps=GAPS):
    pieces = draw(st.lists(st.tuples(*map(st.sampled_from, (WORDS, gaps))), min_size=1, max_size=9))
    text, words = "", []
    for word, gap in pieces:
        words.append((len(text), len(text) + len(word)))
        text += word + gap
    places = st.integers(0, len(words) - 1)
    entities, reached = [], 0
    for first, last in sorted(map(sorted, draw(st.lists(st.tuples(places, places), max_size=4)))):
        start, end = words[first][0], words[last][1]
        if overlapping or start >= reached:
            entities.append(Entity(start, end, draw(st.sampled_from(["test", "증상"]))))
            reached = end
    return Document("007", text, list(dict.fromkeys(entities)))


def written_and_read(folder, document, format):
    path = folder / {"label-studio": "a.json", "spacy": "a.spacy", "brat": "a"}.get(format, "a.txt")
    picrf.write([document], path, format=format)
    return picrf.read(path, format=format)


@pytest.mark.parametrize("format", ["jsonl", "brat", "doccano", "label-studio", "spacy"])
@given(document=documents())
def test_text_and_spans_are_kept(tmp_path_factory, format, document):
    if format == "spacy":
        pytest.importorskip("spacy")
    (found,) = written_and_read(tmp_path_factory.mktemp("trip"), document, format)
    assert (found.id, found.text) == (document.id, document.text)
    assert sorted(spans(found)) == sorted(spans(document))
    assert all(e.text == found.text[e.start : e.end] for e in found.entities)


@given(document=documents(overlapping=False))
def test_columns_keep_all_but_the_spacing(tmp_path_factory, document):
    def essence(documents):
        quotes = [("".join(e.text.split()), e.label) for d in documents for e in d.entities]
        return "".join("".join(d.text for d in documents).split()), quotes

    found = written_and_read(tmp_path_factory.mktemp("trip"), document, "conll")
    assert essence(found) == essence([document])


@pytest.mark.parametrize("format", ["jsonl", "brat", "label-studio"])
def test_attributes_are_kept(tmp_path, format):
    entity = Entity(0, 2, "symptom", attributes={"POLARITY": "NEG", "Historical": "true"})
    (found,) = written_and_read(tmp_path, Document("a", "복통 없음", [entity]), format)
    assert found.entities[0].attributes == entity.attributes


@pytest.mark.parametrize("id", ["../up", "/etc/x", "..", "a/../../b", "C:\\x", "nul", ""])
def test_an_id_stays_inside_a_brat_folder(tmp_path, id):
    document = Document(id, "복통", [Entity(0, 2, "symptom")])
    picrf.write([document, replace(document)], tmp_path / "out", format="brat")
    assert {path.parent for path in tmp_path.rglob("*.*")} == {tmp_path / "out"}
    assert len(picrf.read(tmp_path / "out")) == 2
