import logging
import math
import random
import subprocess
import sys

import pytest
from model.corpus import feature_names, found, note

import picrf
from picrf import Document, Entity, PicrfError
from picrf._demo import training_notes
from picrf._model import pipeline_of
from picrf._stages.tagger import problem

ONE = [note("no [symptom fever] on [test CT]")]


def train(documents, **options):
    return picrf.train(documents, threads=1, **options)


def fitted(document, **options):
    """What a model that has learned one document by heart finds in it."""
    return found(train([document], features="set2", c2=0.01, **options), document.text)


@pytest.fixture
def said(caplog):
    caplog.set_level(logging.INFO, "picrf")
    return caplog


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"c2": -1}, "--c2 must be a number"),
        ({"c1": math.nan}, "--c1 must be a number"),
        ({"c2": math.inf}, "--c2 must be a number"),
        ({"c2": 1e39}, "--c2 must be a number"),
        ({"c1": 10**400}, "--c1 must be a number"),
        ({"c2": "0.1"}, "--c2 must be a number"),
        ({"max_iterations": 0}, "--max-iterations must be a whole number"),
        ({"min_documents": 1.5}, "--min-documents must be a whole number"),
        ({"model_type": "pi"}, "--model-type must be one of precursor, first-order"),
        ({"scheme": None}, "--scheme must be one of io, iob2, bioes"),
        ({"keep_tokens": "no"}, "--keep-tokens must be True or False"),
        ({"types": []}, "--types names no type"),
        ({"types": "symptom,tests"}, "tests, which the corpus lacks. Did you mean test"),
        ({"types": ["drug"]}, "It has symptom, test"),
        ({"features": "columns"}, "needs column files"),
        ({"teacher": "bert"}, "--teacher needs notes to label"),
        ({"unlabelled": "notes.csv"}, "--unlabelled needs an encoder"),
        ({"start_from": "old.picrf", "encoder": "bert"}, "Leave out --encoder"),
        ({"threads": 0}, "--threads must be a whole number"),
        ({"iterations": 5}, "no option 'iterations'.*max_iterations"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_option_is_named_with_its_cure(options, message):
    with pytest.raises(PicrfError, match=message):
        picrf.train(ONE, **options)


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([], "no documents"),
        ([note("nothing here")], "no entities"),
        ([note("a[blank  ]b")], "covers a token"),
        ("notes/", "picrf.read"),
        ([{"text": "fever"}], "picrf.read"),
    ],
)
def test_a_corpus_with_nothing_to_learn_is_refused(documents, message):
    with pytest.raises(PicrfError, match=message):
        train(documents)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"c2": 0},
        {"c1": 1e6},
        {"c2": 1e6},
        {"min_documents": 2},
        {"max_iterations": 1},
        {"model_type": "precursor-unshared"},
        {"model_type": "second-order", "context": "document", "scheme": "io"},
    ],
    ids=str,
)
@pytest.mark.parametrize("documents", [ONE, [note("[a x]"), note("")]], ids=["sentence", "token"])
def test_the_smallest_corpora_train_save_and_tag(documents, options, tmp_path):
    model = train(documents, **options)
    model.save(tmp_path / "model")
    entities = picrf.load(tmp_path / "model").tag(documents[0].text)
    assert entities == model.tag(documents[0].text)
    assert all(0 <= entity.confidence <= 1 for entity in entities)
    assert 0 <= model.describe()["training"]["loss"] + 1e-4 < math.inf


def test_the_model_remembers_its_types(notes):
    model = train(notes[:20], types=["test", "symptom"])
    assert model.types == ("symptom", "test")
    assert {e.label for some in model.tag_many(notes[:20]) for e in some} == {"symptom", "test"}


@pytest.mark.parametrize("features", ["clinical", "set1", "set2"])
def test_our_additions_are_on_with_clinical_features_alone(notes, features):
    options = train(notes, features=features).options
    assert options.backoff == options.evidence == options.calibrate == (features == "clinical")


@pytest.mark.parametrize(
    "options",
    [{"converge": True}, {"features": "set2"}, {"c1": 0.1}, {"max_iterations": 500}],
    ids=str,
)
def test_what_needs_the_minimum_trains_to_convergence(notes, options):
    assert not train(notes).options.converge
    model = train(notes[:5], **options)
    assert model.options.converge
    assert model.describe()["training"]["converged"]


def test_of_overlapping_entities_the_longest_then_the_earlier_then_the_first_type_is_learned(said):
    spans = [(0, 2, "a"), (0, 5, "b"), (3, 8, "a"), (9, 11, "b"), (9, 11, "a"), (9, 11, "a")]
    document = Document(1, "aa bb cc dd", [Entity(*span) for span in spans])
    assert fitted(document) == [("aa bb", "b"), ("dd", "a")]
    assert "5 entities of 2 types" in said.text
    assert "3 overlap a longer entity" in said.text


def test_whitespace_at_an_entitys_edges_is_no_misfit(said):
    assert fitted(note("no[a  fever\n]today")) == [("fever", "a")]
    assert "cannot be represented" not in said.text


@pytest.mark.parametrize(
    ("marked", "options", "entities", "reason"),
    [
        ("hyper[a tension] now", {}, ["hypertension"], "1 start or end inside a token"),
        ("[a hyper][a tension] now", {}, ["hypertension"], "1 have no token of their own"),
        ("[a chest\npain] now", {}, ["chest", "pain"], "1 cross the end of a sequence"),
        ("[a chest] [a pain] now", {"scheme": "io"}, ["chest pain"], "1 touch an entity"),
    ],
)
def test_training_says_what_it_cannot_represent(said, marked, options, entities, reason):
    assert [text for text, _ in fitted(note(marked), **options)] == entities
    assert reason in said.text


def test_a_discontinuous_entity_is_learned_whole(said):
    entity = Entity(0, 14, "a", fragments=((0, 4), (10, 14)))
    assert fitted(Document(1, "left side pain now", [entity])) == [("left side pain", "a")]
    assert "1 are discontinuous" in said.text


def test_training_warns_by_id_and_never_quotes_a_note(said):
    train([note("[a secret] word", "x"), note("secret [a word]", "y"), note("secret", "z")])
    bare, disputed = (r.getMessage() for r in said.records if r.levelno == logging.WARNING)
    assert "1 of 3 documents have no entities (z)" in bare
    assert "annotated in two ways, 1 in all (x and y)" in disputed
    assert "secret" not in said.text


def test_a_clean_corpus_gets_no_warning(notes, caplog):
    train([*notes[:10], notes[0]])
    assert not caplog.records


@pytest.fixture
def columns(tmp_path):
    rows = "gave\tV\tO\n5-FU\tN\tB-drug\ndaily\tA\tO\n\nno\tD\tO\nIL-2\tN\tB-drug\n\n"
    (tmp_path / "rows.tsv").write_text(rows * 10, encoding="utf-8")
    return picrf.read(tmp_path / "rows.tsv")


@pytest.mark.parametrize(("keep_tokens", "tokens"), [(True, 50), (False, 90)])
def test_a_model_of_a_column_file_tags_raw_text_too(columns, keep_tokens, tokens):
    model = train(columns, keep_tokens=keep_tokens)
    assert model.describe()["corpus"]["tokens"] == tokens
    assert found(model, columns[0]) == [("5-FU", "drug")]
    assert len(pipeline_of(model).tokenize([columns[0]])) == (3 if keep_tokens else 5)
    assert len(pipeline_of(model).tokenize([columns[0].text])) == 5


def test_a_columns_model_refuses_raw_text(columns):
    model = train(columns, features="columns")
    assert found(model, columns[1]) == [("IL-2", "drug")]
    with pytest.raises(PicrfError, match="raw text will not do"):
        model.tag("no IL-2")


def test_a_columns_model_never_reads_the_tags_as_a_feature(columns, tmp_path):
    (tmp_path / "narrow.tsv").write_text("no\tO\nIL-2\tB-drug\n", encoding="utf-8")
    (tmp_path / "untagged.tsv").write_text("no\tD\nIL-2\tN\n", encoding="utf-8")
    with pytest.raises(PicrfError, match="columns of the training file"):
        train(columns, features="columns").tag(picrf.read(tmp_path / "narrow.tsv")[0])


@pytest.mark.parametrize(
    ("name", "marked"),
    [
        ("zqxwvk", "Zqxwvk: seen with Mr Zqxwvk [symptom jjyyqq] today"),
        ("뷁쀍똠", "뷁쀍똠[symptom jjyyqq]으로 내원함. 보호자 뷁쀍똠 동행."),
    ],
)
def test_a_name_in_one_note_is_not_spelled_out_but_an_annotated_word_is(notes, name, marked):
    def spelled(**options):
        data = pipeline_of(train([*notes[:20], note(marked)], **options)).to_bytes()
        pieces = [name[n : n + 3] for n in range(4)] if name.isascii() else name
        return [any(p.encode("utf-32-le") in data for p in some) for some in (pieces, ["jjyyqq"])]

    assert spelled() == [False, True]
    assert spelled(min_documents=1) == spelled(features="set1") == [True, True]


def test_common_syllables_do_not_spell_a_name_that_one_note_has(notes):
    common = [note(f"{text} [symptom 복통]") for text in ("김 철 1", "철 수 2", "수 김 3")]

    def features(**options):
        model = train(
            [*notes[:20], *common, note("김철수 [symptom 복통]")], converge=True, **options
        )
        tagger = pipeline_of(model).stage("tagger")
        templates = tagger.emitter.extractor.templates
        names = (tagger.names.name(n, templates) for n in range(len(tagger.names.parts)))
        return [name for name in names if all(syllable in name for syllable in "김철수")]

    assert features(min_documents=1)
    assert not features()


@pytest.mark.parametrize("rare", ["Zqxwvk", "뷁쀍"])
def test_min_documents_leaves_no_trace_of_a_rare_word(notes, rare, tmp_path):
    def traces(min_documents):
        twice = note(f"{rare}: [symptom {rare}] 있음\n[symptom {rare}] 호전")
        train([*notes[:20], twice, twice], min_documents=min_documents).save(tmp_path / "model")
        data = (tmp_path / "model").read_bytes()
        pieces = [rare.lower()[n : n + 3] for n in range(4)] if rare.isascii() else rare
        spelled = [piece.encode(code) for piece in pieces for code in ("utf-32-le",)]
        return [piece in data for piece in spelled]

    assert all(traces(1))
    assert not any(traces(2))


def test_help_imports_neither_numpy_nor_numba():
    for command in ([], ["train"], ["tag"]):
        arguments = [sys.executable, "-X", "importtime", "-m", "picrf", *command, "--help"]
        imports = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
        assert "typer" in imports
        assert "numpy" not in imports
        assert "numba" not in imports


def test_a_failed_command_leaves_the_earlier_model(cli, tmp_path):
    picrf.write(ONE, tmp_path / "notes.jsonl")
    train(ONE).save(tmp_path / "model")
    earlier = (tmp_path / "model").read_bytes()
    for flags in (["--c2", "-1"], ["--types", "drug"]):
        result = cli(
            "train", tmp_path / "notes.jsonl", "-o", tmp_path / "model", *flags, fails=True
        )
        assert result.stderr.startswith(f"error: {flags[0]}")
        assert result.stderr.count("\n") == 1
    assert (tmp_path / "model").read_bytes() == earlier


def test_only_a_large_corpus_spares_its_rare_word_pairs_outside_entities(monkeypatch):
    whole = feature_names(train(ONE, converge=True, min_documents=1))
    monkeypatch.setattr(problem, "_LARGE", 3)
    spared = whole - feature_names(train(ONE, converge=True, min_documents=1))
    assert all(" & " in name for name in spared)
    assert "token.lower[-1]=fever & token.lower[0]=on" in spared
    assert "token.lower[0]=fever & token.lower[1]=on" in whole - spared


def test_a_crf_that_finds_nothing_in_held_out_notes_goes_uncalibrated_and_says_so(said):
    model = train(training_notes(), c1=1e6, evidence=False)
    assert (model.options.calibrate, model.options.evidence) == (False, False)
    assert "found no entity in held-out notes" in said.text
    assert model.tag(training_notes()[0]) == []


@pytest.mark.parametrize("count", [15, 400])
def test_one_decisive_feature_gets_its_weight_by_default(count):
    def cued(count, seed):
        """Among random words, the second after `took` is a drug."""
        choose = random.Random(seed)
        vocabulary = ["".join(choose.choices("bcdfghjklmnp", k=5)) for _ in range(2 * count)]
        for n in range(count):
            words, at = choose.choices(vocabulary, k=14), choose.randint(0, 8)
            words[at], words[at + 2] = "took", f"[drug {words[at + 2]}]"
            yield note(" ".join(words), n)

    model = picrf.train(cued(count, seed=0), threads=1)
    assert model.options.converge
    assert picrf.evaluate(model, list(cued(200, seed=1))).f1 > (0.95 if count > 50 else 0.3)


def test_no_converge_is_obeyed_even_for_a_corpus_too_small_for_folds(notes):
    chosen = [train(notes[:2], converge=given).options.converge for given in (None, False)]
    assert chosen == [True, False]
