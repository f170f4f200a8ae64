"""Column files as public corpora and spreadsheets lay them out."""

import re

import pytest
from running import run
from samples import lines, quotes

import picrf


def tabbed(text):
    return text.replace("|", "\t").replace("/", "\n") + "\n"


def saved(save, name, text):
    return save(name, tabbed(text) if name.endswith("tsv") else text.replace("/", "\n"))


TEXTS, FOUND = ["has dry cough", "mild rash"], [("dry cough", "s"), ("rash", "s")]
LAYOUTS = {
    "row numbers": "1|has|O/2|dry|B-s/3|cough|I-s//1|mild|O/2|rash|B-s",
    "row numbers from 0, and no blank row": "0|has|O/1|dry|B-s/2|cough|I-s/0|mild|O/1|rash|B-s",
    "row numbers that run on": "7|has|O/8|dry|B-s/9|cough|I-s//10|mild|O/11|rash|B-s",
    "sentence numbers": "1|has|O/1|dry|B-s/1|cough|I-s/2|mild|O/2|rash|B-s",
    "a number on the first row": "1|has|O/|dry|B-s/|cough|I-s/2|mild|O/|rash|B-s",
    "both numbers": "1|1|has|O/1|2|dry|B-s/1|3|cough|I-s/2|1|mild|O/2|2|rash|B-s",
    "word numbers": "1|has|O/1|dry|B-s/2|cough|I-s//1|mild|O/1|rash|B-s",
    "a bare I": "has|O/dry|B_s/cough|I//mild|O/rash|B_s",
    "a dash for outside": "1|has|-/2|dry|B-s/3|cough|I-s//1|mild|-/2|rash|B-s",
    "comments": "#|a|[b]|/1|has|O/2|dry|B-s/3|cough|I-s//# text/1|mild|O/2|rash|B-s",
    "sent_id": "# sent_id = 1/has|O/dry|B-s/cough|I-s//# sent_id = 2/mild|O/rash|B-s",
    "three hashes": "###MEDLINE:1//has|O/dry|B-s/cough|I-s//### 2/mild|O/rash|B-s",
    "a sentence to a line": "has dry cough|O B-s I-s/mild rash|O B-s",
    "with an id and a header": "id|text|tags/a|has dry cough|O B-s I-s/b|mild rash|O B-s",
    "a tag to a character": f"has dry cough|{'O ' * 4}B-s{' I-s' * 8}/"
    f"mild rash|{'O ' * 5}B-s{' I-s' * 3}",
    "tags first, by name": "Tag|Word/O|has/B-s|dry/I-s|cough//O|mild/B-s|rash",
    "a title": "Ward 7 tags//word|tag/has|O/dry|B-s/cough|I-s//mild|O/rash|B-s",
    "chunks": "has|B-VP|O/dry|B-NP|B-s/cough|I-NP|I-s//mild|B-NP|O/rash|I-NP|B-s",
}
TABLES = {
    "commas": "Sentence #,Word,Tag/1,has,O/1,dry,B-s/1,cough,I-s/2,mild,O/2,rash,B-s",
    "semicolons": "문장;단어;태그/1;has;O/;dry;B-s/;cough;I-s/2;mild;O/;rash;B-s/;;/;;",
    "no header": "has,O/dry,B-s/cough,I-s/,/mild,O/rash,B-s",
    "an index": ",sentence_id,words,labels/0,a,has,O/1,a,dry,B-s/2,a,cough,I-s/3,b,mild,O/"
    "4,b,rash,B-s",
    "a remark": "word,tag,remark/has,O,/dry,B-s,ask/cough,I-s,/,,/mild,O,/rash,B-s,",
}


@pytest.mark.parametrize("layout", LAYOUTS | TABLES)
def test_a_layout_is_recognised(save, caplog, layout):
    name = "a.csv" if layout in TABLES else "a.tsv"
    documents = picrf.read(saved(save, name, (LAYOUTS | TABLES)[layout]))
    assert [document.text for document in documents] == TEXTS
    assert quotes(documents) == FOUND
    assert not caplog.text


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ("1|O/2|O/3|B-s", "123"),
        ("120|CD|B-s/80|CD|I-s/mmHg|NN|O", "120 80 mmHg"),
        ("#|O/3|O/#1|B-s/###|O", "# 3 #1 ###"),
        ("#|SYM|O/rib|NN|B-s", "# rib"),
        ("x|O/_|O/ray|B-s/was|O/very|O/clear|O/today|O", "x _ ray was very clear today"),
        ("마른|VA|B-s/_|_|I-s/기침|NNG|I-s/이|JKS|O", "마른 기침이"),
        ("두|B-s/통|I-s/||O/열|B-s", "두통\t열"),
    ],
)
def test_what_is_a_word_stays_one(save, caplog, rows, text):
    assert [document.text for document in picrf.read(save("a.tsv", tabbed(rows)))] == [text]
    assert not caplog.text


def test_underscores_that_may_be_spaces_are_named(save, caplog):
    picrf.read(save("a.tsv", tabbed("마른|B-s/_|I-s/기침|I-s/이|O/_|O/심함|O")))
    assert "if it stands for a space" in caplog.text


@pytest.mark.parametrize("separator", [" -X- _ ", "\t"])
def test_a_type_may_have_spaces(save, separator):
    tagged = {"knee": "B-Body Part", "joint": "I-Body Part", "pain": "B-Sign or Symptom", "!": "O"}
    path = save("a.conll", "".join(f"{word}{separator}{tag}\n" for word, tag in tagged.items()))
    assert quotes(picrf.read(path)) == [("knee joint", "Body Part"), ("pain", "Sign or Symptom")]


def test_of_two_layers_the_outer_is_read_and_the_other_is_named_and_no_feature(save, caplog):
    path = save("a.tsv", tabbed("1|has|O|O/2|knee|B-s|B-b/3|pain|I-s|O"))
    [outer] = picrf.read(path)
    assert quotes([outer]) == [("knee pain", "s")]
    assert len(outer.tokens.columns) == 2
    assert "columns 3 and 4, of which 3 is read unless --tag-column" in caplog.text
    caplog.clear()
    assert quotes(picrf.read(path, tag_column=4)) == [("knee", "b")]
    assert not caplog.text


def test_columns_are_chosen_by_their_names(save):
    path = save("a.csv", "surface,lemma,Gold Layer,other\ncoughs,cough,B-s,O\nnow,now,O,B-t\n")
    documents = picrf.read(path, word_column="lemma", tag_column="gold layer")
    assert quotes(documents) == [("cough", "s")]
    with pytest.raises(picrf.PicrfError, match=r"no column 5\. Give --tag-column a number from 1"):
        picrf.read(path, word_column="lemma", tag_column=5)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", "O|has/B-s|dry/I-s|cough//O|mild/B-s|rash"),
        ("a.tsv", "has|O|VB/dry|B-s|JJ/cough|I-s|NN//mild|O|JJ/rash|B-s|NN"),
        ("a.tsv", "n1|has|O/n1|dry|B-s/n1|cough|I-s//n2|mild|O/n2|rash|B-s"),
        ("a.tsv", "0-3|has|O/4-7|dry|B-s/8-13|cough|I-s//0-4|mild|O/5-9|rash|B-s"),
        ("a.tsv", "t1|has|O/t2|dry|B-s/t3|cough|I-s//t4|mild|O/t5|rash|B-s"),
        ("a.tsv", "1|has|O/?|dry|B-s/3|cough|I-s//1|mild|O/2|rash|B-s"),
        ("a.tsv", "#REF!|has|O/2|dry|B-s/3|cough|I-s//1|mild|O/2|rash|B-s"),
    ],
    ids=["tags first", "tags in the middle", "ids", "offsets", "tokens' ids", "typo", "#REF!"],
)
def test_the_option_that_a_refusal_names_gives_the_right_reading(save, name, text):
    path = saved(save, name, text)
    advice = re.search(
        r"--\S+ \d", run("convert", path, "-o", "-", "--to", "jsonl", fails=True).err
    )
    records = run("convert", path, "-o", "-", "--to", "jsonl", *advice[0].split()).records
    assert [record["text"] for record in records] == TEXTS
    assert [(e["text"], e["label"]) for record in records for e in record["entities"]] == FOUND


def test_a_title_that_is_made_a_comment_as_advised_gives_the_right_reading(save):
    text = tabbed("Ward seven/" + LAYOUTS["row numbers"])
    with pytest.raises(picrf.PicrfError, match=r'line 1: .* begin it with "## "'):
        picrf.read(save("a.tsv", text))
    assert [document.text for document in picrf.read(save("a.tsv", f"## {text}"))] == TEXTS


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", tabbed("has|0/dry|1/cough|2")),
        ("a.jsonl", lines({"tokens": ["has", "dry", "cough"], "ner_tags": [0, 1, 2]})),
        ("a.json", lines([{"tokens": ["has", "dry", "cough"], "tags": [0, 1, 2]}])),
    ],
)
def test_tags_that_are_numbers_need_their_names(save, name, text):
    path = save(name, text)
    with pytest.raises(picrf.PicrfError, match=r"numbers without names.* --tag-names"):
        picrf.read(path)
    with pytest.raises(picrf.PicrfError, match="--tag-names"):
        picrf.read(path, tag_names="O,B-s")
    assert quotes(picrf.read(path, tag_names="O,B-s,I-s")) == [("dry cough", "s")]
