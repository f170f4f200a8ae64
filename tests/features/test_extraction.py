from collections import Counter
from itertools import compress

import numpy as np
import pytest
from features import reading

import picrf
from picrf._demo import training_notes
from picrf._features.collecting import collect
from picrf._features.extraction import Extractor
from picrf._features.templates import feature_set
from picrf._text import tokenize

NOTES = [
    "Vaginal spotting으로 PAP smear상 class Ⅱ. No ＣＴ\nX",
    "",
    "no pain, 3.5㎎ McBurney Émesis",
]


def features(templates, tokens, needed=None):
    """Each token's features by name. None may count twice, and no two may share a name."""
    extractor = Extractor(templates)
    found = collect(extractor, tokens, needed)
    matrix = (found.direct + found.uses @ found.bundles).toarray()
    names = np.array([found.names.name(n, templates) for n in range(matrix.shape[1])])
    assert matrix.max() == 1
    assert len(set(names)) == len(set(found.keys)) == len(names)
    return [set(names[row > 0]) for row in matrix]


def templates_of(name, *, spacing=True, columns=0):
    return feature_set(name, spacing=spacing, columns=columns, dictionaries=0)


def rows(tmp_path, text):
    (tmp_path / "rows.tsv").write_text(text, encoding="utf-8")
    return tokenize(picrf.read(tmp_path / "rows.tsv", format="conll"), keep_tokens=True)


def plainly(read, tokens):
    sequences = [[tokens.text[start:end] for start, end in some] for some in tokens.spans()]
    return [read(words, place) for words in sequences for place in range(len(words))]


@pytest.mark.parametrize("context", ["sentence", "document"])
@pytest.mark.parametrize("name", ["set1", "set2"])
def test_the_papers_sets_on_raw_text(name, context):
    tokens = tokenize(NOTES, context)
    assert features(templates_of(name), tokens) == plainly(getattr(reading, name), tokens)


@pytest.mark.parametrize("name", ["set1", "set2"])
def test_the_papers_sets_on_given_tokens(name, tmp_path):
    tokens = rows(tmp_path, "anti-TNF\tO\nIL12\tB-x\nnull\tO\n#\tO\n\nwell-known\tO\n")
    assert features(templates_of(name), tokens) == plainly(getattr(reading, name), tokens)


def test_columns_are_all_but_the_last_with_null_left_out(tmp_path):
    tokens = rows(tmp_path, "Pain\tNN\tnull\tB-x\nnull\tnull\tnull\tO\n\nNN\tPain\tNN\tO\n")
    assert features(templates_of("columns", columns=3), tokens) == [
        {"column1.exact[0]=Pain", "column2.exact[0]=NN"},
        set(),
        {"column1.exact[0]=NN", "column2.exact[0]=Pain", "column3.exact[0]=NN"},
    ]


def test_a_pair_of_words_stops_at_the_edge_of_its_sequence():
    found = features(["token.lower[-1]&token.lower[0]"], tokenize(["No fever\nNo"]))
    assert found == [
        {"token.lower[-1]=<edge> & token.lower[0]=no"},
        {"token.lower[-1]=no & token.lower[0]=fever"},
        {"token.lower[-1]=<edge> & token.lower[0]=no"},
    ]


def test_each_distinct_gram_counts_once_and_a_short_word_has_none():
    assert features(["token.gram3[0]"], tokenize(["Banana of"])) == [
        {"token.gram3[0]=ban", "token.gram3[0]=ana", "token.gram3[0]=nan"},
        set(),
    ]


@pytest.mark.parametrize(
    ("source", "values"),
    [
        ("word", "- - - CT상 CT상 - - -"),
        ("gaps", "¶x x_ _x_ _x x¶ ¶x x x¶"),
        ("heading", "- Dx Dx Dx Dx Dx Dx Dx"),
    ],
)
def test_a_token_knows_its_word_its_spacing_and_its_heading(source, values):
    template = f"{source}.exact[0]"
    assert features([template], tokenize(["Dx: no CT상\n5-FU"])) == [
        set() if value == "-" else {f"{template}={value}"} for value in values.split()
    ]


def test_clinical_features_learn_no_spacing_from_a_file_that_has_none(tmp_path):
    templates = templates_of("clinical", spacing=False)
    spaced, joined = (features(templates, tokenize([text])) for text in ("5 - FU", "5-FU"))
    assert spaced == joined


def test_a_seldom_seen_pair_is_kept_only_if_some_token_with_it_is_needed():
    templates, tokens = templates_of("clinical"), tokenize(training_notes()[:15])
    needed, whole = np.arange(len(tokens)) % 7 == 0, features(templates, tokens)
    counts = Counter(name for own in whole for name in own)
    wanted = set().union(*compress(whole, needed))
    spared = {name for name, count in counts.items() if " & " in name and count <= 2} - wanted
    assert {counts[name] for name in spared} == {1, 2}
    assert features(templates, tokens, needed) == [own - spared for own in whole]


def test_keys_never_change():
    """Saved models hold them."""
    templates = ["token.lower[0]", "token.lower[-1]&token.shape[0]"]
    found = collect(Extractor(templates), tokenize(["Fever"]))
    keys = {found.names.name(n, templates): hex(key) for n, key in enumerate(found.keys)}
    assert keys == {
        "token.lower[-1]=<edge> & token.shape[0]=Aa": "0xfddadd903ac4d14c",
        "token.lower[0]=<edge>": "0xf5235329bb271571",
        "token.lower[0]=fever": "0x894a67b4cdc84b5f",
    }


def test_the_keys_of_each_template_spread_over_a_table():
    """A table's slot is a key's lowest bits, so keys that agree there make look-ups slow."""
    templates = templates_of("clinical", spacing=True)
    found = collect(Extractor(templates), tokenize(training_notes()))
    for n, template in enumerate(templates):
        keys = found.keys[found.names.parts[:, 0] == n]
        assert len(set(keys % 256)) >= min(len(keys), 256) / 2, template
