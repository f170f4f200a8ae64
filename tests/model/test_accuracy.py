"""With all defaults, on public corpora."""

import pytest

import picrf

MACCROBAT_5 = "Sign_symptom,Disease_disorder,Diagnostic_procedure,Medication,Therapeutic_procedure"


@pytest.mark.parametrize(
    ("training", "test", "types", "least"),
    [
        ("maccrobat/train", "maccrobat/test", MACCROBAT_5, 0.64),
        ("klue-ner/train.tsv", "klue-ner/test.tsv", None, 0.787),
        ("bc5cdr/train.txt", "bc5cdr/test.txt", None, 0.855),
    ],
    ids=["maccrobat-5", "klue", "bc5cdr"],
)
def test_f1_reaches_a_floor_that_the_crf_alone_does_not(data, training, test, types, least):
    training, test = picrf.read(data / training), picrf.read(data / test)
    whole, alone = (picrf.train(training, types=types, evidence=on) for on in (True, False))
    assert picrf.evaluate(alone, test).f1 < least <= picrf.evaluate(whole, test).f1
