import unicodedata
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from picrf._text import sentences, tokenize

PIECES = [
    *'aA1.!?)" \n\t:-가다ㅋ漢あβЖéñệ㎎Ⅱ℃…½ｆ😀\ufeff\u200d\xa0\u0301\u1161\u11a8',
    *["Dr", "pain", "복통", ". ", "3.5", "\r\n", "👨‍👩‍👧", "❤️"],
]
texts = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=30).map("".join)
many = settings(max_examples=300)


def words(text, context="sentence"):
    spans = tokenize([text], context).spans()
    return [[text[start:end] for start, end in sequence] for sequence in spans]


def normal_words(text):
    return [[unicodedata.normalize("NFC", word) for word in some] for some in words(text)]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("vaginal spotting으로 시행한", "vaginal spotting 으 로 시 행 한"),
        ("PAP smear상 class Ⅱ", "PAP smear 상 class Ⅱ"),
        ("HbA1c 7.2%", "HbA 1 c 7.2 %"),
        ("5-FU 500㎎/㎡", "5 - FU 500 ㎎ / ㎡"),
        ("TNFα와 β2", "TNF α 와 β 2"),
        ("ＣＴ상 高血壓", "ＣＴ 상 高 血 壓"),
        ("niño, Sjögren's", "niño , Sjögren ' s"),
        ("nin\u0303o", "nin\u0303o"),
        ("fever😀😀cough❤️", "fever 😀 😀 cough ❤️"),
        ("\ufeffno\xa0fever\u200b\x00", "no fever"),
        ("lone \ud83d surrogate", "lone \ud83d surrogate"),
    ],
)
def test_tokens(text, tokens):
    assert words(text) == [tokens.split(" ")]


@pytest.mark.parametrize(
    "marked",
    [
        "No fever. |Cough persists! |Why? |Unknown.",
        "복통으로 내원함. |CT 시행함. |이상 없음.|퇴원함.",
        "BP 120/80\n|HR 72\r\n|RR 18\r|BT 36.5",
        "Aspirin 3.5 mg p.o. Daily, said Dr. Who.",
        "1. Hypertension\n|2. 당뇨\n|가. 복통",
        "Aspirin vs. Placebo in E. Coli infection.",
        'He said "no fever." |Then he left (at noon). |Next day.',
        "It was 5 mg. daily.",
    ],
)
def test_sentences_open_at_the_bars(marked):
    text = marked.replace("|", "")
    openings = [0]
    for part in marked.split("|")[:-1]:
        openings.append(openings[-1] + len(part))
    assert [sentence[0][0] for sentence in sentences(text)] == openings


def test_the_context_says_what_a_sequence_is():
    text = "No fever. Cough\n\nPain"
    assert words(text, "sentence") == [["No", "fever", "."], ["Cough"], ["Pain"]]
    assert words(text, "line") == [["No", "fever", ".", "Cough"], ["Pain"]]
    assert words(text, "document") == [["No", "fever", ".", "Cough", "Pain"]]


@pytest.mark.parametrize("context", ["sentence", "line", "document"])
@pytest.mark.parametrize("text", ["", " ", "\r\n", "\ufeff", "\u3000\t"])
def test_a_blank_note_has_no_sequence(text, context):
    assert words(text, context) == []


@many
@given(texts)
def test_tokens_are_in_order_and_hold_all_but_the_blanks(text):
    def visible(part):
        return [c for c in part if not (c.isspace() or unicodedata.category(c) in ("Cc", "Cf"))]

    spans = [span for sentence in sentences(text) for span in sentence]
    assert all(start < end for start, end in spans)
    assert all(a[1] <= b[0] for a, b in pairwise(spans))
    assert [c for start, end in spans for c in text[start:end]] == visible(text)


@many
@given(texts)
def test_line_endings_and_a_byte_order_mark_change_nothing(text):
    assert words("\ufeff" + text.replace("\n", "\r\n")) == words(text)


@many
@given(texts)
def test_nfc_and_nfd_give_the_same_tokens_and_the_same_letters(text):
    nfc, nfd = (unicodedata.normalize(form, text) for form in ("NFC", "NFD"))
    assert normal_words(nfd) == normal_words(nfc)
    assert tokenize([nfd]).codes.tolist() == tokenize([nfc]).codes.tolist()


@many
@given(st.lists(texts, max_size=4), st.sampled_from(["sentence", "line", "document"]))
def test_a_note_is_cut_the_same_in_any_batch(notes, context):
    together, expected, shift = tokenize(notes, context), [], 0
    for note in notes:
        alone = tokenize([note], context).spans()
        expected += [[(start + shift, end + shift) for start, end in some] for some in alone]
        shift += len(note) + 1
    assert together.spans() == expected


def test_features_see_the_nfkc_form():
    tokens = tokenize([unicodedata.normalize("NFD", "복통 ") + "ＣＴ 5㎎ Ⅱ"])
    assert "".join(map(chr, tokens.codes)) == "복통 CT 5mg II"


def test_a_long_run_of_accents_is_normalised_in_short_pieces(monkeypatch):
    """Unicode's reordering of accents takes quadratic time."""
    lengths, normalize = [], unicodedata.normalize
    monkeypatch.setattr(
        unicodedata, "normalize", lambda form, s: lengths.append(len(s)) or normalize(form, s)
    )
    spans = sentences("a" + "\u0301\u0316" * 5000)[0]
    assert (spans[0][0], spans[-1][1]) == (0, 10_001)
    assert max(lengths) <= 32
