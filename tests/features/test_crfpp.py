"""`--template`: the user's own features, against CRF++'s rule written out in plain Python."""

import random
import re
import unicodedata
from collections import defaultdict

import numpy as np
import pytest
from running import run

import picrf
from picrf import PicrfError
from picrf._demo import training_notes
from picrf._features.collecting import collect
from picrf._features.crfpp import read_templates
from picrf._features.extraction import Extractor
from picrf._text import tokenize


def unigrams(*lines):
    """Each line as (column, row, row...)."""
    macros = ("/".join(f"%x[{row},{column}]" for row in rows) for column, *rows in lines)
    body = "".join(f"U{n:02}:{line}\n" for n, line in enumerate(macros))
    return f"# Unigram\n{body}\n# Bigram\nB\n"


def window(column, size):
    return [(column, *range(first, first + size)) for first in range(-2, 4 - size)]


CHUNKING = unigrams(
    *window(0, 1), (0, -1, 0), (0, 0, 1), *window(1, 1), *window(1, 2), *window(1, 3)
)
TEMPLATES = {
    "chunking": CHUNKING,
    "basenp": CHUNKING.replace("%x[0,1]\n", "%x[0,1]q\n", 1) + "U23:%x[0,1]\n",
    "seg": unigrams(*window(0, 1), *window(0, 3), (0, -1, 0), (0, 0, 1)),
    "literal text": "Ubias\nU1:word=%x[0,0] (and) %x[1,1]!\nU1:%x[0,1]\nU:가%x[-1,0]\nB01:any\n",
    "far and wide": unigrams((0, -9), (0, 9), (1, -9, 9), (1, *range(-4, 4))),
}
SET1 = "U:bias\n" + unigrams(*window(1, 1))


def saved(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return str(path)


def rows_text(sentences):
    return "".join("".join("\t".join(row) + "\n" for row in rows) + "\n" for rows in sentences)


def with_lower_case(source, target):
    """A file of words and tags, with the lower-cased word between the two."""
    text = re.sub(
        r"^\S+(?=\t)", lambda m: f"{m[0]}\t{m[0].lower()}", source.read_text("utf-8"), flags=re.M
    )
    return saved(target, text)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("columns")
    for name, notes in [("train", training_notes()[:40]), ("test", training_notes()[40:55])]:
        picrf.write(notes, folder / "plain.conll", format="conll")
        with_lower_case(folder / "plain.conll", folder / f"{name}.conll")
    return folder


def as_crfpp(template, sentences):
    """The tokens that have each feature. Every row beyond the sentence is the one edge."""
    lines = [line for line in template.splitlines() if line.startswith("U")]
    places = [(rows, n) for rows in sentences for n in range(len(rows))]
    holders = defaultdict(set)
    for token, (rows, n) in enumerate(places):

        def cell(macro, rows=rows, n=n):
            row = n + int(macro[1])
            return rows[row][int(macro[2])] if 0 <= row < len(rows) else "_B"

        for line in lines:
            holders[re.sub(r"%x\[(-?\d),(\d)\]", cell, line)].add(token)
    return holders


@pytest.mark.parametrize("name", TEMPLATES)
def test_the_features_are_those_that_crfpp_spells(name, tmp_path):
    draw, words = random.Random(0), ["No", "no", "null", "fever", "열", "x2", "%x[0,0]"]
    sentences = [
        [(draw.choice(words), draw.choice(["NN", "DT", "null"]), "O") for _ in range(length)]
        for length in draw.choices([1, 2, 5, 25], k=40)
    ]
    documents = picrf.read(saved(tmp_path / "rows.conll", rows_text(sentences)))
    templates = read_templates(saved(tmp_path / "template", TEMPLATES[name]), columns=2)
    found = collect(Extractor(templates), tokenize(documents, keep_tokens=True))
    matrix = (found.direct + found.uses @ found.bundles).toarray()
    ours = [frozenset(np.flatnonzero(column).tolist()) for column in matrix.T if column.any()]
    # Two lines that read the same cells count once.
    theirs = as_crfpp(TEMPLATES[name].replace("U23:%x[0,1]\n", ""), sentences)
    assert matrix.max() == 1
    assert sorted(map(sorted, ours)) == sorted(map(sorted, theirs.values()))


@pytest.mark.parametrize(
    "content",
    [
        CHUNKING.replace("\n", "\r\n").encode("utf-8-sig"),
        CHUNKING.replace("\n", "\r").encode(),
        CHUNKING.replace("\n", " \t\n  ").encode(),
        CHUNKING.replace(",", ", ").replace("[1", "[+1").rstrip().encode(),
        CHUNKING.replace("Unigram", "단어 100%").encode("cp949"),
        (CHUNKING + "#U99:%x[3,0]\n" + CHUNKING).encode(),
    ],
    ids=["Windows", "old Mac", "spaces", "typed loosely", "a comment in CP949", "pasted twice"],
)
def test_a_file_as_people_save_it_gives_the_same_templates(content, tmp_path):
    (tmp_path / "theirs").write_bytes(content)
    clean = read_templates(saved(tmp_path / "clean", CHUNKING), 2)
    assert len(clean) == 19
    assert read_templates(str(tmp_path / "theirs"), 2) == clean


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("B01:%x[0,0]", "makes transitions depend on the text"),
        ("*:%x[0,0]", "is no CRF"),
        ("u:%x[0,0]", "is no CRF"),
        ("Hong\tNNP\tB-name", "is no CRF"),
        ('U02:%t[0,0,"Hong"]', "begins no macro"),
        ("U02:%X[0,0]", "begins no macro"),
        ("U02:%x[0]", "begins no macro"),
        ("U02:%x[0,-1]", "begins no macro"),
        ("U02:%x[0,0]/%x[1,0", "begins no macro"),
        ("U02:%x[-10,0]", "reads row -10"),
        ("U02:%x[0,2]", "reads column 2, but the corpus ends at column 1"),
        ("U02:" + "%x[0,0]" * 9, "has 9 macros"),
        ("U01:%x[1,0]", "has the name of line 2"),
    ],
)
def test_what_picrf_cannot_honour_is_refused_by_line(line, message, tmp_path):
    path = saved(tmp_path / "template", f"# Words\nU01:%x[0,0]\n\n{line}\nB\n")
    with pytest.raises(PicrfError, match=f"template, line 4: .*{message}") as error:
        read_templates(path, 2)
    assert "Hong" not in str(error.value)


def test_a_file_that_is_no_template_is_refused(tmp_path):
    many = "".join(f"U{n}:%x[0,0]\n" for n in range(1001))
    for path, message in [
        (tmp_path / "absent", "cannot be read"),
        (tmp_path, "cannot be read"),
        (saved(tmp_path / "empty", "# Nothing\nB\n"), "has no U line"),
        (saved(tmp_path / "wide", CHUNKING, "utf-16"), "line 1: is not utf-8"),
        (saved(tmp_path / "many", many), "line 1001: the limit is 1,000"),
    ]:
        with pytest.raises(PicrfError, match=message):
            read_templates(str(path), 2)


def test_a_damaged_template_is_refused_or_gives_templates_that_run(tmp_path):
    draw, read = random.Random(0), 0
    documents = picrf.read(saved(tmp_path / "rows.conll", "no\tDT\tO\nfever\tNN\tB-x\n"))
    for _ in range(300):
        data, place = bytearray(CHUNKING.encode()), draw.randrange(len(CHUNKING))
        data[place : place + draw.randrange(3)] = draw.choices(b"UB#%x[],-019&\n\0\xff", k=1)
        (tmp_path / "template").write_bytes(data)
        try:
            templates = read_templates(str(tmp_path / "template"), 2)
        except PicrfError:
            continue
        read += 1
        assert len(collect(Extractor(templates), tokenize(documents, keep_tokens=True)).keys)
    assert 30 < read < 270


def test_a_template_that_spells_set1_gives_set1s_entities(corpus, tmp_path):
    documents, unseen = picrf.read(corpus / "train.conll"), picrf.read(corpus / "test.conll")
    own = picrf.train(documents, template=saved(tmp_path / "set1", SET1), threads=1)
    set1 = picrf.train(documents, features="set1", keep_tokens=True, threads=1)
    ours, theirs = ([e for found in m.tag_many(unseen) for e in found] for m in (own, set1))
    assert len(ours) > 20
    assert [(e.start, e.end, e.label) for e in ours] == [(e.start, e.end, e.label) for e in theirs]
    assert [e.confidence for e in ours] == pytest.approx([e.confidence for e in theirs], abs=0.01)


def test_and_set1s_f1_on_a_real_corpus(data, tmp_path):
    ncbi = data / "columns/ncbi-disease"
    train, test = (
        picrf.read(with_lower_case(ncbi / name, tmp_path / name))
        for name in ("dev.tsv", "test.tsv")
    )
    own, set1 = (
        picrf.evaluate(picrf.train(train, threads=1, **options), test).f1
        for options in (
            {"template": saved(tmp_path / "set1", SET1)},
            {"features": "set1", "keep_tokens": True},
        )
    )
    assert own > 0.4
    assert own == pytest.approx(set1, abs=0.002)


def test_the_model_keeps_the_templates_and_the_files_name_alone(corpus, tmp_path):
    template, model = tmp_path / "own.template", tmp_path / "model.picrf"
    saved(template, TEMPLATES["far and wide"] + "U9:%x[0,0]\n")
    terms = saved(tmp_path / "terms.txt", "fever\n")
    run("train", corpus / "train.conll", "-o", model, "--template", template, "--dictionary", terms)
    template.unlink()
    assert picrf.load(model).options.template == "own.template"
    assert any(note["entities"] for note in run("tag", model, corpus / "test.conll").records)
    assert b"x0.exact[0]=" in run("inspect", model).out


def test_decomposed_hangul_is_the_same_cell(tmp_path):
    def keys(form):
        text = unicodedata.normalize(form, "발열\t명사\tB-x\n")
        tokens = tokenize(picrf.read(saved(tmp_path / "rows.conll", text)), keep_tokens=True)
        return collect(Extractor(["x0.exact[0]", "x1.exact[0]"]), tokens).keys.tolist()

    assert keys("NFD") == keys("NFC")


def test_it_says_where_it_may_differ_from_what_was_meant(corpus, tmp_path):
    def messages(text):
        template = saved(tmp_path / "template", text)
        arguments = "-o", tmp_path / "model", "--max-iterations", 1, "--template", template
        return run("train", corpus / "test.conll", *arguments).err

    assert "has no B line" in messages("U:%x[0,0]\n")
    assert "never reads column 0" in messages("U:%x[0,1]\nB\n")
    assert not re.search("B line|column 0", messages("U:%x[0,0]\nB\n"))


def test_input_without_the_columns_is_refused(corpus, tmp_path):
    template = saved(tmp_path / "template", SET1)
    with pytest.raises(PicrfError, match="--template needs column files"):
        picrf.train(training_notes(), template=template)
    model = picrf.train(picrf.read(corpus / "test.conll"), template=template, max_iterations=1)
    with pytest.raises(PicrfError, match="raw text will not do"):
        model.tag("No fever.")
    with pytest.raises(PicrfError, match="this file has 1 besides its tags"):
        model.tag(picrf.read(corpus / "plain.conll")[0])
