"""`--start-from`: an older model's knowledge, folded into a new one."""

import random
from pathlib import Path

import numpy as np
import pytest
from model.corpus import feature_names, found, note

import picrf
from picrf import PicrfError
from picrf._crf.chain import Chain
from picrf._crf.objective import emissions_of
from picrf._model import pipeline_of
from picrf._runtime import container
from picrf._stages.tagger import training as fitting

SAVED = Path(__file__).parent / "saved"
_choose = random.Random(0)
WORDS = ["".join(_choose.choices("bcdfghklmnpqrstvz", k=7)) for _ in range(400)]
DRUGS, OTHERS = WORDS[:200], WORDS[200:]


def mentions(label, numbers):
    """Nothing but the word itself tells a drug."""
    lines = (f"We discussed [{label} {DRUGS[n]}].\nWe discussed {OTHERS[n]}." for n in numbers)
    return [note(line, n) for n, line in enumerate(lines)]


@pytest.fixture(scope="module")
def older(tmp_path_factory):
    folder = tmp_path_factory.mktemp("older")
    (folder / "terms.txt").write_text("\n".join(DRUGS[::2]))
    options = {"dictionary": folder / "terms.txt", "features": "set2"}
    picrf.train(mentions("chemical", range(200)), **options).save(folder / "older.picrf")
    return folder / "older.picrf"


def test_it_knows_the_older_models_words_under_another_type(older, tmp_path):
    few, unseen = mentions("drug", range(60)), mentions("drug", range(60, 200))
    picrf.train(few, start_from=older, threads=1).save(tmp_path / "new.picrf")
    model = picrf.load(tmp_path / "new.picrf")
    assert picrf.evaluate(model, unseen).f1 > 0.95
    assert picrf.evaluate(picrf.train(few, threads=1), unseen).f1 < 0.75
    assert model.types == ("drug",)
    assert model.options.start_from == "older.picrf"
    assert f"token.lower[0]={DRUGS[-1]}" in feature_names(model)


def test_folding_changes_no_probability(older, monkeypatch):
    def learn(problem, training):
        learned = real(problem, training)
        design = problem.design.only(problem.corpus.annotated)
        chain = Chain(problem.graph, learned.transitions)
        emissions = emissions_of(problem.graph, design, learned)
        log_z.append(chain.posterior(emissions, design.counted_bounds)[1])
        return learned

    real, log_z, few = fitting._learn, [], mentions("drug", range(10))
    monkeypatch.setattr(fitting, "_learn", learn)
    monkeypatch.setattr(fitting, "SMALLEST_WEIGHT", 0)
    pipeline = pipeline_of(picrf.train(few, start_from=older, threads=1))
    tagger, tokens = pipeline.stage("tagger"), pipeline.tokenize(few)
    _, folded = tagger.weights.chain.posterior(tagger.emissions(tokens), tokens.sequence_bounds)
    np.testing.assert_allclose(folded, log_z[0], atol=1e-3)


def test_an_unrelated_model_is_left_out(older, notes, texts, model, caplog):
    started = picrf.train(notes, start_from=older, threads=1)
    assert "does not help" in caplog.text
    assert not [name for name in feature_names(started) if DRUGS[0] in name]
    assert [found(started, text) for text in texts] == [found(model, text) for text in texts]


def test_a_model_of_format_1_will_do(notes):
    model = picrf.train(notes[:1], start_from=SAVED / "format-1.picrf", threads=1)
    assert len(feature_names(model) - feature_names(picrf.train(notes[:1], threads=1))) > 100


@pytest.mark.parametrize(
    ("change", "message"),
    [({"encoder": "bert"}, "needs an encoder"), ({"features": "columns"}, "needs the columns")],
)
def test_a_model_that_needs_more_than_text_is_refused(older, tmp_path, change, message):
    header, arrays = container.unpack(older.read_bytes())
    header["options"] |= change
    (tmp_path / "old").write_bytes(container.pack(header, arrays))
    with pytest.raises(PicrfError, match=f"old: {message}"):
        picrf.train(mentions("drug", [0]), start_from=tmp_path / "old")


def test_a_damaged_model_or_one_of_lists_is_refused(older, tmp_path):
    (tmp_path / "cut").write_bytes(older.read_bytes()[:-9])
    (tmp_path / "terms.csv").write_text("term,label\naspirin,drug\n")
    picrf.assemble(always=tmp_path / "terms.csv").save(tmp_path / "lists")
    for name, message in {"cut": "damaged", "lists": "term lists alone", "no": "be read"}.items():
        with pytest.raises(PicrfError, match=f"{name}: .*{message}"):
            picrf.train(mentions("drug", [0]), start_from=tmp_path / name)
