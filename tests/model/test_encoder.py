import shutil

import numpy as np
import pytest
from model.encoders import DISTILBERT, tiny_bert, torch, transformers

import picrf
from picrf import PicrfError
from picrf._model import pipeline_of
from picrf._text.tokens import tokenize


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_bert(tmp_path_factory.mktemp("encoder") / "tiny")


@pytest.fixture(scope="module")
def saved(notes, folder):
    model = picrf.train(notes, encoder=folder, threads=2)
    model.save(folder.parent / "model")
    return model, folder.parent / "model"


def test_a_token_gets_the_mean_of_its_subwords(saved, folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModel.from_pretrained(folder).eval()
    with torch.no_grad():
        states = network(**tokenizer("no cough", return_tensors="pt")).last_hidden_state[0]
    expected = np.array([states[1:3].mean(0).numpy(), states[3:8].mean(0).numpy()])
    vectors = (
        pipeline_of(saved[0])
        .stage("tagger")
        .encoder.transformer.vectors(tokenize(["no cough"]), [1])
    )
    np.testing.assert_allclose(vectors, expected, atol=1e-5)


def test_each_token_of_a_long_note_gets_a_vector(saved):
    tokens = tokenize(["fever and 복통 😀 [SEP] " * 50 + "x" * 90])
    assert (
        pipeline_of(saved[0])
        .stage("tagger")
        .encoder.transformer.vectors(tokens, [1])
        .any(axis=1)
        .all()
    )


def test_threads_change_no_byte(notes, folder, saved, tmp_path):
    picrf.train(notes, encoder=folder, threads=1).save(tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == saved[1].read_bytes()


def test_a_loaded_model_tags_the_same_in_any_batch(saved, folder, texts, monkeypatch):
    monkeypatch.setenv("PICRF_ENCODER", str(folder))
    assert list(picrf.load(saved[1]).tag_many(["", *texts])) == [[], *map(saved[0].tag, texts)]
    assert str(folder.parent).encode() not in saved[1].read_bytes()


def test_a_missing_or_changed_encoder_is_named(saved, tmp_path, monkeypatch):
    monkeypatch.delenv("PICRF_ENCODER", raising=False)
    with pytest.raises(PicrfError, match="needs the encoder tiny, which was not found"):
        picrf.load(saved[1])
    monkeypatch.setenv("PICRF_ENCODER", str(tiny_bert(tmp_path / "other", seed=1)))
    with pytest.raises(PicrfError, match="differs from the tiny"):
        picrf.load(saved[1])


def test_code_in_an_encoders_folder_does_not_run(notes, folder, tmp_path):
    own = shutil.copytree(folder, tmp_path / "own")
    (own / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = '{"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}'
    (own / "config.json").write_text(f'{{"model_type": "custom", "auto_map": {classes}}}')
    with pytest.raises(PicrfError, match="cannot be used as an encoder"):
        picrf.train(notes[:3], encoder=own)
    assert not (tmp_path / "ran").exists()


def test_distilbert_finds_more_in_a_small_corpus(data, tmp_path):
    notes, types = picrf.read(data / "maccrobat" / "train"), "Sign_symptom,Medication"
    picrf.train(notes[:12], types=types, encoder=DISTILBERT).save(tmp_path / "model")
    models = picrf.load(tmp_path / "model"), picrf.train(notes[:12], types=types)
    with_it, without = (picrf.evaluate(model, notes[12:24]).f1 for model in models)
    assert with_it > without + 0.03
