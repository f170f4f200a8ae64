"""The counts here are those that each corpus's SOURCE.md gives."""

from collections import Counter

import pytest
from samples import spans

import picrf


def types(documents):
    return Counter(entity.label for document in documents for entity in document.entities)


def non_empty_lines(documents):
    return sum(bool(line.strip()) for document in documents for line in document.text.split("\n"))


@pytest.mark.parametrize(
    ("name", "chemicals", "diseases"),
    [("train.txt", 5203, 4182), ("dev.txt", 5347, 4244), ("test.txt", 5385, 4424)],
)
def test_bc5cdr(data, name, chemicals, diseases):
    documents = picrf.read(data / "bc5cdr" / name)
    assert len(documents) == 500
    assert types(documents) == {"Chemical": chemicals, "Disease": diseases}


@pytest.mark.parametrize(
    ("pubtator", "bioc", "count"),
    [
        ("bc5cdr/test.txt", "bc5cdr/test.bioc.xml", 500),
        ("formats/pubtator/cdr-test-excerpt.txt", "formats/bioc/cdr-test-excerpt.xml", 4),
    ],
)
def test_pubtator_and_bioc_give_the_same_documents(data, pubtator, bioc, count):
    one, other = (
        {d.id: (d.text, sorted(spans(d))) for d in picrf.read(data / name)}
        for name in (pubtator, bioc)
    )
    assert len(one) == count
    assert one == other


@pytest.mark.parametrize(
    ("name", "kinds", "train", "test"),
    [
        ("bc5cdr", 2, 118_170, 124_750),
        ("ncbi-disease", 1, 135_701, 24_497),
        ("bionlp13cg", 16, 83_467, 52_771),
    ],
)
def test_column_corpora(data, caplog, name, kinds, train, test):
    paths = [data / "columns" / name / f"{part}.tsv" for part in ("train", "test", "dev")]
    parts = list(map(picrf.read, paths))
    assert [sum(len(d.tokens.starts) for d in part) for part in parts[:2]] == [train, test]
    assert len(types(parts[0])) == kinds
    for path, part in zip(paths, parts, strict=True):
        assert types(part).total() == path.read_text("utf-8").count("\tB-")
    assert not caplog.text


@pytest.mark.parametrize(
    ("part", "count", "entities"),
    [("train", 2000, [30269, 9533, 6718, 3830, 951]), ("test", 404, [5067, 1056, 1921, 500, 118])],
)
def test_jnlpba(data, part, count, entities):
    documents = picrf.read(data / "jnlpba" / part)
    assert len(documents) == count
    names = ["protein", "DNA", "cell_type", "cell_line", "RNA"]
    assert types(documents) == dict(zip(names, entities, strict=True))


def test_klue(data):
    train, test = (picrf.read(data / "klue-ner" / name) for name in ("train.tsv", "test.tsv"))
    assert (len(train), len(test)) == (4000, 1000)
    assert sum(len(document.text) for document in train + test) == 285_929
    assert types(train + test) == Counter(PS=4418, QT=3151, DT=2312, OG=2182, LC=1649, TI=545)


def test_maccrobat(data):
    train, test = (picrf.read(data / "maccrobat" / part) for part in ("train", "test"))
    assert (len(train), len(test), non_empty_lines(train + test)) == (160, 40, 4541)
    counts = types(train + test)
    assert (counts.total(), len(counts), counts["Sign_symptom"]) == (25_189, 41, 3382)
    # Five of those in several pieces are only cut at line breaks, and so are continuous.
    cut = [e for d in train + test for e in d.entities if e.fragments or "\n" in e.text]
    assert (len(cut), sum(bool(entity.fragments) for entity in cut)) == (44, 39)
    five = "Sign_symptom Disease_disorder Diagnostic_procedure Medication Therapeutic_procedure"
    chosen = [e for d in test for e in d.entities if e.label in five.split()]
    assert sum(entity.attributes.get("POLARITY") == "NEG" for entity in chosen) == 210


def test_meddocan(data):
    parts = [picrf.read(data / "meddocan" / part) for part in ("train", "dev", "test")]
    assert list(map(len, parts)) == [500, 250, 250]
    assert list(map(non_empty_lines, parts)) == [10_311, 5268, 5155]
    assert [types(part).total() for part in parts] == [11_333, 5801, 5661]
    assert sum(d.text.startswith("\ufeff") for part in parts for d in part) == 32


@pytest.mark.parametrize(
    ("name", "documents", "entities"),
    [
        ("bioc/everything.xml", 2, 5),
        ("bioc/everything.json", 2, 5),
        ("doccano/konne", 40, 262),
        ("doccano/data_export/pipeline/examples/relation_extraction", 1, 4),
        ("doccano/data_export/pipeline/examples/sequence_labeling", 3, 4),
        ("doccano/data_import/tests/data/relation_extraction", 1, 4),
        ("doccano/data_import/tests/data/sequence_labeling/example_overlapping.jsonl", 1, 2),
        ("i2b2-2010-con", 1, 58),
        ("i2b2-style-xml", 2, 39),
        ("label-studio/annotations-1.json", 1, 1),
        ("label-studio/tasks.json", 1, 1),
        ("prodigy", 25, 9),
    ],
)
def test_samples(data, name, documents, entities):
    read = picrf.read(data / "formats" / name)
    assert (len(read), types(read).total()) == (documents, entities)


def test_the_doccano_record_without_text_names_its_line(data):
    path = data / "formats/doccano/data_import/tests/data/sequence_labeling/example.jsonl"
    with pytest.raises(picrf.PicrfError, match=r'example.jsonl, line 3: "text" is missing'):
        picrf.read(path)


def test_brat_samples_with_their_quirks(data):
    folder = data / "formats" / "brat"
    documents = {document.id: document for document in picrf.read(folder)}
    assert len(documents) == 7
    for name, document in documents.items():
        assert document.text.encode() == (folder / f"{name}.txt").read_bytes()
        rows = (folder / f"{name}.ann").read_bytes().split(b"\n")
        assert len(document.entities) == sum(row.startswith(b"T") for row in rows)
    assert any(entity.text.endswith("\r") for entity in documents["NCT01352598_inc"].entities)
    assert any("\r\n" in entity.text for entity in documents["NCT02137369_inc"].entities)
