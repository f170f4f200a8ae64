"""The small files beside the checkout that were once misread or refused."""

import pytest
from samples import quotes

import picrf

KNEE = ("knee pain", "symptom")
FEVER, RASH = ("fever", "symptom"), ("rash", "symptom")
RIGHT = {
    "bare-I-continuation.conll": (["마른 기침 이 심함"], [("마른 기침", "SYM")]),
    "bioc-bytes.xml": (None, [("aspirin", "drug")]),
    "bioc-gap-dots.xml": (None, [("knee and hip pain", "symptom")]),
    "dash-as-outside.conll": (None, [("두통이", "SYM"), ("마른 기침을", "SYM")]),
    "hash-comment.tsv": (["Has rash now"], [RASH]),
    "hf-tokens-tags.jsonl": (["Has knee pain"], [KNEE]),
    "ls-min.json": (["has knee pain now"], [KNEE]),
    "ls-other-field.json": (["Has fever", "Well today"], [FEVER]),
    "ls-space-label.conll": (
        ["has knee joint pain and fever"],
        [("knee joint", "Body Part"), ("pain", "Clinical Sign"), ("fever", "Symptom")],
    ),
    "ls-taxonomy.json": (["Has fever"], [FEVER]),
    "pubtator3.json": (["Has fever"], [("fever", "Disease")]),
    "row-number-iob.conll": (["Has knee pain", "Mild rash"], [KNEE, RASH]),
    "row-number-two-tag-columns.conll": (["Has knee pain", "Mild rash"], [KNEE, RASH]),
    "sentence-tab-tags.tsv": (None, [("마른 기침이", "SYM"), ("두통", "SYM")]),
    "sentence-word-tag.csv": (["Has rash"], [RASH]),
    "spacy-tuples.json": (["Has knee pain"], [KNEE]),
    "tab-as-character.conll": (["头痛。\t无热"], [("头痛", "SIGN"), ("热", "SIGN")]),
    "underscore-space-rows.conll": (["마른 기침이 심함"], [("마른 기침", "SYM")]),
    "webanno.tsv": (["Has rash"], [RASH]),
}


@pytest.fixture
def cases(data):
    folder = data.parent / "cases" / "files"
    if not folder.is_dir():
        pytest.skip("the cases are not beside this checkout")
    return folder


@pytest.mark.parametrize("name", RIGHT)
def test_a_case_is_read_rightly(cases, name):
    texts, entities = RIGHT[name]
    documents = picrf.read(cases / name)
    assert quotes(documents) == entities
    assert texts in (None, [document.text for document in documents])


@pytest.mark.parametrize(
    ("name", "cause"),
    [("comma-joined-tags.conll", "several tags in one cell"), ("ls-url.json", "address of a file")],
)
def test_a_case_is_refused_with_its_cause(cases, name, cause):
    with pytest.raises(picrf.PicrfError, match=cause):
        picrf.read(cases / name)


@pytest.mark.parametrize(
    ("name", "flag", "option", "entity"),
    [
        ("doccano-crlf.jsonl", "--crlf-as-one", {"crlf_as_one": True}, ("cough", "symptom")),
        ("row-number-two-tag-columns.conll", "--tag-column", {"tag_column": 4}, ("knee", "body")),
    ],
)
def test_a_case_names_the_option_for_its_other_reading(cases, caplog, name, flag, option, entity):
    picrf.read(cases / name)
    assert flag in caplog.text
    assert quotes(picrf.read(cases / name, **option)) == [entity]


def test_details_are_kept(cases):
    assert picrf.read(cases / "pubtator3.json")[0].entities[0].code == "MESH:D005334"
    assert picrf.read(cases / "bioc-gap-dots.xml")[0].entities[0].fragments == ((0, 4), (13, 17))
