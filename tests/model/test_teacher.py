"""`--unlabelled` with `--teacher`."""

import csv
import random
import subprocess
import sys

import numpy as np
import pytest
from model.corpus import feature_names, found, note
from model.encoders import tiny_bert

import picrf
from picrf import PicrfError
from picrf._features.transformer import Transformer
from picrf._stages.tagger import teacher

_choose = random.Random(0)
WORDS = ["".join(_choose.choices("bcdfghklmnpqrstvz", k=7)) for _ in range(300)]
DRUGS, PLACES = WORDS[:150], WORDS[150:]
ANNOTATED = [
    note(
        f"She took [drug {drug}] daily. She lives in {place} now. "
        f"We discussed [drug {drug}]. We discussed {place}.",
        n,
    )
    for n, (drug, place) in enumerate(zip(DRUGS[:50], PLACES[:50], strict=True))
]
UNLABELLED = [
    f"She took {d} daily. She lives in {p} now." for d, p in zip(DRUGS, PLACES, strict=True)
]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_bert(tmp_path_factory.mktemp("encoder") / "tiny")


def table(path, texts, encoding="utf-8", column="text"):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file).writerows([["id", column], *enumerate(texts)])
    return path


@pytest.fixture
def student(encoder, tmp_path):
    def train(texts=UNLABELLED, documents=ANNOTATED, **options):
        options = {"teacher": encoder, "threads": 1, **options}
        return picrf.train(documents, unlabelled=table(tmp_path / "notes.csv", texts), **options)

    return train


def known(model, words):
    return len({f"token.lower[0]={word}" for word in words} & feature_names(model))


@pytest.mark.parametrize("options", [{}, {"calibrate": False}], ids=str)
def test_a_student_learns_what_only_its_teachers_encoder_knows(student, options, monkeypatch):
    def vectors(self, tokens, *arguments):
        words = [tokens.text[start:end] for spans in tokens.spans() for start, end in spans]
        return np.array([[word in DRUGS] * self.width for word in words], np.float32)

    monkeypatch.setattr(Transformer, "vectors", vectors)
    # The unlabelled notes share words with held-out notes as with new ones, as real notes do.
    pairs = list(zip(DRUGS, PLACES, strict=True))
    unlabelled = [f"We discussed {drug}. We discussed {place}." for drug, place in pairs]
    test = [note(f"We discussed {p}. We discussed [drug {d}].") for d, p in pairs[50:]]
    assert picrf.evaluate(student(unlabelled, **options), test).f1 > 0.9
    assert picrf.evaluate(picrf.train(ANNOTATED, **options), test).f1 < 0.75


def test_the_command_makes_a_model_that_needs_no_torch(cli, encoder, tmp_path):
    picrf.write(ANNOTATED, tmp_path / "gold.jsonl")
    notes = table(tmp_path / "notes.csv", [*UNLABELLED, "복통 없음"], "cp949", "기록")
    flags = ["--unlabelled-text-column", "기록", "--unlabelled-encoding", "cp949"]
    model = tmp_path / "student.picrf"
    cli(
        "train",
        tmp_path / "gold.jsonl",
        "-o",
        model,
        "--unlabelled",
        notes,
        "--teacher",
        encoder,
        *flags,
    )
    code = (
        "import sys; sys.modules['torch'] = sys.modules['transformers'] = None; import picrf; "
        "print(picrf.load(sys.argv[1]).tag('She took xyzzy daily.')[0].text)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, model]).strip() == b"xyzzy"
    assert str(tmp_path.parent).encode() not in model.read_bytes()


def test_the_budget_goes_to_new_words_whatever_the_order_and_the_threads(student, tmp_path):
    saved = []
    for texts, threads in (UNLABELLED, 1), (UNLABELLED[::-1] * 2, 2):
        model = student(texts, unlabelled_tokens=300, threads=threads, converge=True)
        model.save(tmp_path / "model")
        saved.append((tmp_path / "model").read_bytes())
    assert saved[0] == saved[1]
    assert 50 <= known(model, DRUGS[50:] + PLACES[50:]) <= 300 // 5


def test_min_documents_covers_the_unlabelled_notes(student):
    texts = [*UNLABELLED, f"She took {DRUGS[99]} daily, and {DRUGS[98]} daily."]
    model = student(texts, min_documents=2, converge=True)
    assert known(model, DRUGS[50:]) == known(model, DRUGS[98:100]) == 2


def test_a_folds_annotations_never_reach_its_teachers_labels(student, monkeypatch):
    def taught(problem, training):
        problem = real(problem, training)
        labels.append([problem.labelled(n).tags[problem.corpus.unlabelled] for n in (0, 1)])
        return problem

    real, labels = teacher.taught, []
    monkeypatch.setattr(teacher, "taught", taught)
    wrong = [
        picrf.Document(each.id, each.text, [picrf.Entity(0, 3, "person"), *each.entities])
        for each in ANNOTATED
    ]
    in_fold_0 = [n * 20 // len(ANNOTATED) % 4 == 0 for n in range(len(ANNOTATED))]
    student(documents=[wrong[0], *ANNOTATED[1:]])
    student(
        documents=[
            w if inside else a for w, a, inside in zip(wrong, ANNOTATED, in_fold_0, strict=True)
        ]
    )
    assert labels[0][0].tolist() == labels[1][0].tolist()
    assert labels[0][1].tolist() != labels[1][1].tolist()


def test_a_student_gives_attributes_too(student, notes):
    model = student([each.text for each in notes[40:]], notes[:40], attributes="POLARITY")
    assert found(model, "복통 없음") == [("복통", "symptom")]
    assert model.tag("복통 없음")[0].attributes["POLARITY"] == "NEG"


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["", " "], {}, "notes are empty"),
        ([each.text.upper() for each in ANNOTATED], {}, "all among the training notes"),
        (UNLABELLED, {"unlabelled_tokens": 1}, "No unlabelled sentence fits"),
        (UNLABELLED, {"unlabelled_text_column": "body"}, "body"),
        (UNLABELLED, {"teacher": "/no/such/folder"}, "--teacher .* is no folder"),
    ],
)
def test_bad_input_is_named(student, texts, options, message):
    with pytest.raises(PicrfError, match=message):
        student(texts, **options)
