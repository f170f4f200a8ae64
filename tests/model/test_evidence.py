"""The second look at the CRF's candidates: document evidence, calibration and tuning."""

import logging
import math
import random
import re

import numpy as np
import pytest
from model.corpus import found, note

import picrf
from picrf import PicrfError
from picrf._runtime.hash_tables import float_table
from picrf._stages.reranker import scoring as evidence
from picrf._stages.reranker import span_features as groups
from picrf._stages.reranker.lexicon import Lexicon
from picrf._text.phrases import token_keys
from picrf._text.tokens import tokenize


def made_up(count, seed):
    """Each note has two new words. Their first mentions show which is a drug; no later one does."""
    choose = random.Random(seed)
    for n in range(count):
        drug, other = ("".join(choose.choices("bcdfghklmnpqrstvz", k=7)) for _ in range(2))
        later = [f"We discussed [drug {drug}].", f"We discussed {other}."]
        choose.shuffle(later)
        yield note(f"She took [drug {drug}] daily. She lives in {other} now. {' '.join(later)}", n)


@pytest.fixture(scope="module")
def training():
    return list(made_up(150, 0))


def test_a_clear_mention_decides_its_unclear_copies(training):
    test = list(made_up(100, 1))
    with_it, without = (picrf.train(training, evidence=on, threads=1) for on in (True, False))
    assert picrf.evaluate(with_it, test).f1 > 0.98
    assert picrf.evaluate(without, test).f1 < 0.85


def test_evidence_stays_inside_its_note(training):
    model = picrf.train(training, threads=1)
    texts = ["She took zzkkrrt daily.", "We discussed zzkkrrt. She lives in zzkkrrt now."]
    assert found(model, texts[0]) == [("zzkkrrt", "drug")]
    assert list(model.tag_many(texts)) == [model.tag(text) for text in texts]


def test_calibration_alone_changes_confidence_and_no_entity(notes, texts):
    models = [picrf.train(notes, evidence=False, calibrate=on, threads=1) for on in (True, False)]
    calibrated, raw = ([e for text in texts for e in model.tag(text)] for model in models)
    assert [(e.start, e.end, e.label) for e in calibrated] == [
        (e.start, e.end, e.label) for e in raw
    ]
    assert [e.confidence for e in calibrated] != [e.confidence for e in raw]


def lexicon_of(tokens, keys, gold):
    return Lexicon.count(
        tokens, keys, gold, np.ones(len(keys), bool), lambda keys, _: np.ones(len(keys), bool)
    )


def facts_of(text, candidates, annotated=()):
    """Each candidate is (first token, last token, type, probability)."""
    tokens = tokenize([text])
    keys, gold = token_keys(tokens), np.array(annotated, np.int32).reshape(-1, 3)
    table = np.array(candidates)
    spans, own = table[:, :3].astype(np.int32), table[:, 3].copy()
    return evidence.gather(tokens, keys, spans, own, lexicon_of(tokens, keys, gold)).facts


@pytest.mark.parametrize("version", evidence.RULES)
@pytest.mark.parametrize("count", [0, 1, 5])
def test_tagging_weighs_the_evidence_that_training_gathers(version, count):
    texts = ["kidney disease (KD) and KD", "", "chest pain (CP) " * 9, "x", "no pain, KD or CP"]
    tokens, choose = tokenize(texts[:count]), np.random.default_rng(count)
    keys, firsts = token_keys(tokens), np.arange(len(tokens)).repeat(2)
    ends = tokens.sequence_bounds[1:][tokens.sequence_of[firsts]] - 1
    lasts = np.minimum(firsts + choose.integers(3, size=len(firsts)), ends)
    spans = np.column_stack([firsts, lasts, np.arange(len(firsts)) % 2]).astype(np.int32)
    own, lexicon = choose.uniform(0.02, 1, len(spans)), lexicon_of(tokens, keys, spans[::7].copy())
    facts, words = evidence.gather(tokens, keys, spans, own, lexicon, version)

    known, used = np.unique(words)[::2].copy(), evidence.RULES[version].facts
    biases, of_facts, of_words = (
        choose.normal(0, 0.1, size).astype(np.float32) for size in (2, used, len(known))
    )
    odds = biases[spans[:, 2]] + facts[:, :used] @ of_facts
    odds += (words[:, :, None] == known).sum(axis=1) @ of_words
    weights = evidence.Weights(biases, of_facts, float_table(known, of_words))
    confidence = evidence.confidence(tokens, keys, spans, own, lexicon, version, weights)
    assert confidence == pytest.approx(1 / (1 + np.exp(-odds)), abs=1e-6)


def test_a_short_form_hears_of_its_long_form():
    candidates = [(0, 1, 0, 0.9), (3, 3, 0, 0.2), (7, 7, 0, 0.1), (7, 7, 1, 0.3)]
    facts = facts_of("kidney disease (KD) is why KD", candidates)
    assert facts[:, groups.ABBREVIATION : groups.LEXICON] == pytest.approx(
        np.array(
            [
                [0, 0, 0, 1, 1, 0.15],
                [1, 0.9, 0, 0, 0, 0],
                [1, 0.9, 0, 0, 0, 0],
                [1, 0, 0.9, 0, 0, 0],
            ]
        ),
        abs=1e-6,
    )


def test_overlapping_candidates_are_rivals():
    facts = facts_of("left chest pain", [(0, 2, 0, 0.2), (1, 2, 0, 0.5), (1, 2, 1, 0.1)])
    assert facts[1, groups.RIVALS : groups.SHAPE] == pytest.approx([0.1, 0, 0.2, 0.2, 0.3])


def test_the_lexicon_counts_a_phrase_where_it_is_not_annotated_too():
    facts = facts_of("Cold, cold and cold", [(0, 0, 0, 0.5)], annotated=[(0, 0, 0), (2, 2, 1)])
    known, odds, share = facts[0, groups.LEXICON :][:3]
    assert (known, odds, share) == pytest.approx((1, math.log(1.5 / 2.5), 1 / 3))


def test_a_candidate_is_judged_by_how_its_words_and_neighbours_are_annotated():
    text = "mild pain, chest pain, back pain, no chest pain"
    facts = facts_of(text, [(0, 1, 0, 0.5), (3, 4, 0, 0.5)], annotated=[(3, 4, 0), (7, 7, 0)])
    mild, chest, pain, comma = (rough_odds(*c) for c in ((0, 1), (1, 2), (2, 4), (0, 3)))
    assert facts[:, groups.WORDS :][:, :6] == pytest.approx(
        np.array(
            [
                [mild, pain, 0, comma, 1, math.log(2)],
                [min(chest, pain), pain, comma, comma, 0, rough_log(3)],
            ]
        ),
        abs=1e-6,
    )


def rough_log(number):
    """It joins the logarithms of the powers of two by straight lines."""
    powers = 2.0 ** np.arange(-1, 8)
    return np.interp(number, powers, np.log(powers))


def rough_odds(hits, seen):
    return rough_log(hits + 0.5) - rough_log(seen - hits + 0.5)


def test_neighbours_in_a_list_are_of_one_sentence():
    candidates = [(0, 0, 0, 0.9), (2, 2, 0, 0.4), (2, 2, 1, 0.2), (4, 4, 0, 0.7)]
    facts = facts_of("Fever, cough.\nRash", candidates)
    assert facts[:, groups.NEIGHBOURS :] == pytest.approx(
        np.array(
            [
                [0, 0.4, 0, 0.6, math.sqrt(0.4)],
                [0.9, 0, 0.9, 0, math.sqrt(0.9)],
                [0, 0, 0.9, 0, 0],
                [0, 0, 0, 0, 0],
            ]
        ),
        abs=1e-6,
    )


def test_the_threshold_is_half_the_held_out_f1_and_at_least_a_third():
    choose = random.Random(0)
    clear = [note(f"She took [drug d{n}x] daily and [drug e{n}] too.", n) for n in range(120)]
    by_chance = [note(choose.choice(["[drug d] ", "d "]) + "x" * n, n) for n in range(1, 500)]
    thresholds = [picrf.train(c, threads=1)._parts.rescorer.enough for c in (clear, by_chance)]
    assert thresholds == pytest.approx([1 / 2, 1 / 3])


def test_min_documents_keeps_rare_words_and_phrases_out_of_the_second_stage(training):
    words = {word.lower() for each in training for word in re.findall(r"\w+|\.", each.text)}
    sizes = [
        len(picrf.train(training, min_documents=least, threads=1)._parts.rescorer.lexicon.keys)
        for least in (1, 2)
    ]
    # A drug is also counted as a typed word, a phrase and a typed phrase.
    assert sizes == [len(words) + 3 * len(training), len(words) - 2 * len(training)]


def test_a_small_corpus_trains_without_folds_and_says_so(notes, caplog):
    caplog.set_level(logging.INFO, "picrf")
    options = picrf.train(notes[:10], threads=1).options
    assert (options.evidence, options.calibrate) == (False, False)
    assert "Document evidence and calibration are off" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tune": True}, "--tune needs at least 20 different documents"),
        ({"evidence": True}, "--evidence needs at least"),
        ({"calibrate": True}, "--calibrate needs at least"),
        ({"evidence": True, "calibrate": False}, "Leave out --no-calibrate"),
        ({"tune": True, "c2": 1}, "--tune chooses c1 and c2"),
    ],
)
def test_what_cannot_be_done_is_refused(notes, options, message):
    with pytest.raises(PicrfError, match=message):
        picrf.train(notes[:10], **options)


def test_tuning_trains_with_the_penalties_that_scored_best(notes, caplog):
    caplog.set_level(logging.INFO, "picrf")
    model = picrf.train(notes, features="set2", tune=True, threads=1)
    tried = dict(said.split(": held-out F1 ") for said in caplog.messages if "held-out F1" in said)
    c1, c2 = model.options.c1, model.options.c2
    assert len(set(tried.values())) > 2
    assert tried[f"c1 = {c1:g}, c2 = {c2:g}"] == max(tried.values())
    again = picrf.train(notes, features="set2", c1=c1, c2=c2, threads=1)
    assert model.tag(notes[0]) == again.tag(notes[0])
