import unicodedata
from dataclasses import replace

import pytest

import picrf
from picrf._text import tokenize


@pytest.fixture
def read(tmp_path):
    def read(*sentences):
        rows = ["".join(f"{word}\tO\n" for word in sentence) for sentence in sentences]
        (tmp_path / "rows.tsv").write_text("\n".join(rows), encoding="utf-8")
        return picrf.read(tmp_path / "rows.tsv", format="conll")

    return read


def words(notes, **how):
    tokens = tokenize(notes, **how)
    return [[tokens.text[start:end] for start, end in some] for some in tokens.spans()]


def test_given_tokens_are_used_only_when_kept(read):
    documents = read(["5-FU", "500㎎", "복통으로"])
    assert words(documents, keep_tokens=True) == [["5-FU", "500㎎", "복통으로"]]
    assert words(documents) == [["5", "-", "FU", "500", "㎎", "복", "통", "으", "로"]]


@pytest.mark.parametrize("keep_tokens", [False, True])
def test_a_column_files_sentences_are_not_split_again(read, keep_tokens):
    sentence = ["No", "fever", ".", "Cough", "persists"]
    assert words(read(sentence), keep_tokens=keep_tokens) == [sentence]


def test_raw_notes_beside_given_tokens_go_through_the_tokenizer(read):
    notes = ["5-FU", *read(["5-FU", "daily"]), "", "No pain. IL-2"]
    assert words(notes, keep_tokens=True) == [
        ["5", "-", "FU"],
        ["5-FU", "daily"],
        ["No", "pain", "."],
        ["IL", "-", "2"],
    ]


def test_a_space_in_a_file_of_characters_is_no_token(read):
    assert words(read("CT 상 이상 없음"), keep_tokens=True) == [list("CT상이상없음")]


@pytest.mark.parametrize("text", ["복통 있음", "fiebre 38 é", "\u0301 ệ \u0301"])
def test_rows_that_make_one_letter_make_one_token(read, text):
    found = words(read(unicodedata.normalize("NFD", text)), keep_tokens=True)
    assert [unicodedata.normalize("NFC", word) for word in found[0]] == list(text.replace(" ", ""))


def test_tokens_cannot_outlive_their_text(read):
    with pytest.raises(picrf.PicrfError, match="tokens=None"):
        replace(read(["No", "fever"])[0], text="No")
