"""With all defaults, on public corpora."""

import pytest

import picrf

MACCROBAT_5 = "Sign_symptom,Disease_disorder,Diagnostic_procedure,Medication,Therapeutic_procedure"


@pytest.mark.parametrize(
    ("training", "test", "types", "least"),
    [
        ("maccrobat/train", "maccrobat/test", MACCROBAT_5, 0.60),
        ("klue-ner/train.tsv", "klue-ner/test.tsv", None, 0.73),
        ("columns/bc5cdr/train.tsv", "columns/bc5cdr/test.tsv", None, 0.81),
    ],
    ids=["maccrobat-5", "klue", "bc5cdr"],
)
def test_f1(data, training, test, types, least):
    model = picrf.train(picrf.read(data / training), types=types)
    assert picrf.evaluate(model, picrf.read(data / test)).f1 >= least
