import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import quotes

import picrf

WORDS = ["fever", "cough", "and", "chest", "x", "ray", "aspirin"]
SCHEMES = {
    "IOB1": "I-s B-s O I-t I-t I-t I-m",
    "IOB2": "B-s B-s O B-t I-t I-t B-m",
    "BIOES": "S-s S-s O B-t I-t E-t S-m",
    "BILOU": "U-s U-s O B-t I-t L-t U-m",
    "suffixed": "s-B s-B O t-B t-I t-I m-B",
}
FOUND = [("fever", "s"), ("cough", "s"), ("chest x ray", "t"), ("aspirin", "m")]


def rows(tags, separator="\t"):
    return "".join(f"{w}{separator}{tag}\n" for w, tag in zip(WORDS, tags.split(), strict=True))


@pytest.mark.parametrize("separator", ["\t", " ", "   ", " NN ", "\tNN\t"])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_schemes(save, caplog, scheme, separator):
    documents = picrf.read(save("a.txt", rows(SCHEMES[scheme], separator)))
    assert [document.text for document in documents] == [" ".join(WORDS)]
    assert quotes(documents) == FOUND
    assert not caplog.text


@pytest.mark.parametrize("tags", ["I-sx I-sx O I-tx I-tx I-tx I-rx", "sx sx O tx tx tx rx"])
def test_io_merges_neighbours(save, caplog, tags):
    found = quotes(picrf.read(save("a.tsv", rows(tags))))
    assert found == [("fever cough", "sx"), ("chest x ray", "tx"), ("aspirin", "rx")]
    assert not caplog.text


@pytest.mark.parametrize("tags", ["B-s B-s O I-t I-t I-t B-m", "S-s S-s O B-t I-t I-t S-m"])
def test_a_repair_is_counted_with_its_line(save, caplog, tags):
    assert quotes(picrf.read(save("a.tsv", rows(tags)))) == FOUND
    assert "repaired: 1." in caplog.text
    assert "a.tsv, line 4" in caplog.text


_TAGS = st.sampled_from(["O", *(f"{role}-{kind}" for role in "BIES" for kind in ("a", "ab"))])


@given(st.lists(st.lists(_TAGS, min_size=1, max_size=8), min_size=1, max_size=4))
def test_any_tags_decode_as_in_seqeval(tmp_path_factory, sentences):
    oracle = pytest.importorskip("seqeval.metrics.sequence_labeling")
    path = tmp_path_factory.getbasetemp() / "any.tsv"
    path.write_text("\n".join("".join(f"ww\t{tag}\n" for tag in tags) for tags in sentences))
    found = [[(e.label, e.start // 3, e.end // 3) for e in d.entities] for d in picrf.read(path)]
    assert found == [oracle.get_entities(tags) for tags in sentences]


def test_docstart_groups_sentences_into_documents(save):
    mark = "-DOCSTART- -X- O\n\n"
    text = f"{mark}no DT O\nfever NN B-s\n\ncough NN B-s\n\n{mark}{mark}well JJ O\n"
    documents = picrf.read(save("a.conll", text))
    assert [document.text for document in documents] == ["no fever\ncough", "", "well"]
    assert quotes(documents) == [("fever", "s"), ("cough", "s")]
    tokens = documents[0].tokens
    assert (list(tokens.starts), list(tokens.sentence_ends)) == ([0, 3, 9], [2, 3])
    assert list(tokens.columns[1]) == ["DT", "NN", "NN"]


def test_only_two_hashes_and_a_space_begin_a_comment(save):
    path = save("a.tsv", '## a comment\n#\tO\n##\tO\nnull\tB-s\n"\tO\nNA\tO\n')
    assert [document.text for document in picrf.read(path)] == ['# ## null " NA']


@pytest.mark.parametrize("separator", ["\t", " "])
def test_characters_are_joined_by_nothing_and_a_space_is_one(save, separator):
    tagged = zip("복통 및 열", ["B-s", "I-s", "O", "O", "O", "B-s"], strict=True)
    [document] = picrf.read(save("a.tsv", "".join(f"{c}{separator}{t}\n" for c, t in tagged)))
    assert document.text == "복통 및 열"
    assert quotes([document]) == [("복통", "s"), ("열", "s")]


@pytest.mark.parametrize(
    "text",
    [
        'TOKEN\tTAG\n1,200\tB-v\n"\tO\n\nfever\tB-s\n',
        '"1,200"\tB-v\n""""\tO\n\t\nfever\tB-s\n\t\n\t\n',
        '"word"\t"label"\n"1,200"\t"B-v"\n""""\t"O"\n\n"fever"\t"B-s"\n',
        '1,200\tB-v\t\n"\tO\t\n\t\t\nfever\tB-s\t\n',
        '1,200\tB-v\n"\tO\n\n\ufefffever\tB-s\n',
    ],
    ids=["header", "Excel", "all quoted", "empty last column", "joined files"],
)
def test_what_a_spreadsheet_does_is_undone(save, text):
    documents = picrf.read(save("a.tsv", text))
    assert [document.text for document in documents] == ['1,200 "', "fever"]
    assert quotes(documents) == [("1,200", "v"), ("fever", "s")]


def test_a_column_file_is_written_back_as_it_was(save, tmp_path):
    text = "-DOCSTART-\tO\tO\n\nno\tDT\tO\n5-FU\tnull\tB-m\n\n#\tSYM\tO\n\n"
    picrf.write(picrf.read(save("a.tsv", text)), tmp_path / "b.tsv")
    assert (tmp_path / "b.tsv").read_bytes() == text.encode()
