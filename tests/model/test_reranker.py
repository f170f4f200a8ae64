"""The reranker: span features, calibration and tuning."""

import logging
import math
import random
import re

import numpy as np
import pytest
from model.corpus import found, note

import picrf
from picrf import PicrfError
from picrf._model import pipeline_of
from picrf._runtime.hash_tables import float_table
from picrf._stages.min_documents import MinDocuments
from picrf._stages.reranker import scoring
from picrf._stages.reranker.describing import notes_of
from picrf._stages.reranker.feature_table import span_features
from picrf._stages.reranker.lexicon import Lexicon
from picrf._stages.reranker.span_features import GROUPS, LATEST, NAMES, VERSIONS, P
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
    options = {"evidence": False, "converge": True, "threads": 1}
    models = [picrf.train(notes, calibrate=on, **options) for on in (True, False)]
    calibrated, raw = ([e for text in texts for e in model.tag(text)] for model in models)
    assert [(e.start, e.end, e.label) for e in calibrated] == [
        (e.start, e.end, e.label) for e in raw
    ]
    assert [e.confidence for e in calibrated] != [e.confidence for e in raw]


def reranker_of(documents, **options):
    return pipeline_of(picrf.train(documents, threads=1, **options)).stage("reranker")


def group(name):
    return [NAMES.index(feature) for feature in GROUPS[name]]


def given(tokens, gold, version):
    lexicon = Lexicon.count(tokens, gold, np.ones(len(tokens), bool), MinDocuments.of(tokens, 1))
    return notes_of(tokens), lexicon.index, VERSIONS[version].conjunctions


def features_of(text, candidates, annotated=(), rules=1):
    """Each candidate is (first token, last token, type, probability)."""
    tokens, gold = tokenize([text], rules=rules), np.array(annotated, np.int32).reshape(-1, 3)
    table = np.array(candidates)
    spans, probabilities = table[:, :3].astype(np.int32), table[:, 3].copy()
    return span_features(*given(tokens, gold, LATEST), spans, probabilities).dense


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("count", [0, 1, 5])
def test_tagging_weighs_the_features_that_training_sees(version, count):
    texts = ["kidney disease (KD) and KD", "", "chest pain (CP) " * 9, "x", "no pain, KD or CP"]
    tokens, choose = tokenize(texts[:count]), np.random.default_rng(count)
    firsts = np.arange(len(tokens)).repeat(2)
    ends = tokens.sequence_bounds[1:][tokens.sequence_of[firsts]] - 1
    lasts = np.minimum(firsts + choose.integers(3, size=len(firsts)), ends)
    spans = np.column_stack([firsts, lasts, np.arange(len(firsts)) % 2]).astype(np.int32)
    inputs = *given(tokens, spans[::7].copy(), version), spans, choose.uniform(0.02, 1, len(spans))
    dense, sparse = span_features(*inputs)

    known, used = np.unique(sparse)[::2].copy(), VERSIONS[version].dense
    biases, of_dense, ceilings, of_keys = (
        choose.normal(0, 0.1, size).astype(np.float32) for size in (2, used, used, len(known))
    )
    odds = biases[spans[:, 2]] + np.minimum(dense[:, :used], ceilings) @ of_dense
    odds += (sparse[:, :, None] == known).sum(axis=1) @ of_keys
    regression = scoring.Regression(biases, of_dense, ceilings, float_table(known, of_keys))
    confidence = scoring.confidences(*inputs, regression)
    assert confidence == pytest.approx(1 / (1 + np.exp(-odds)), abs=1e-6)


@pytest.mark.parametrize(("rules", "is_defined"), [(1, 0), (2, 1)])
def test_only_new_models_see_a_definition_in_lower_case(rules, is_defined):
    features = features_of("kidney disease (kd) is why kd", [(7, 7, 0, 0.1)], rules=rules)
    assert features[0, NAMES.index("is_short_form")] == is_defined


@pytest.mark.parametrize("phrase", ["WBC 5.0, Hb 12.1, ", "복통 있음. ", "fever\n"])
def test_entities_stay_steady_however_often_a_phrase_repeats(model, phrase):
    few, many = (model.tag(phrase * copies) for copies in (10, 2000))
    assert len(many) / 2000 == pytest.approx(len(few) / 10, abs=0.25)
    assert len(few) >= 9
    middles = [some[len(some) // 2].confidence for some in (few, many)]
    assert middles[1] == pytest.approx(middles[0], abs=0.02)


def test_a_short_form_hears_of_its_long_form():
    candidates = [(0, 1, 0, 0.9), (3, 3, 0, 0.2), (7, 7, 0, 0.1), (7, 7, 1, 0.3)]
    features = features_of("kidney disease (KD) is why KD", candidates)
    assert features[:, group("abbreviation")] == pytest.approx(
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


def test_overlapping_candidates_count_against_each_other():
    features = features_of("left chest pain", [(0, 2, 0, 0.2), (1, 2, 0, 0.5), (1, 2, 1, 0.1)])
    assert features[1, group("overlaps")] == pytest.approx([0.1, 0, 0.2, 0.2, 0.3])


def test_the_lexicon_counts_a_phrase_where_it_is_not_annotated_too():
    features = features_of(
        "Cold, cold and cold", [(0, 0, 0, 0.5)], annotated=[(0, 0, 0), (2, 2, 1)]
    )
    known, odds, share = features[0, group("phrase")][:3]
    assert (known, odds, share) == pytest.approx((1, math.log(1.5 / 2.5), 1 / 3))


def test_a_candidate_is_judged_by_how_its_words_and_neighbours_are_annotated():
    text = "mild pain, chest pain, back pain, no chest pain"
    features = features_of(text, [(0, 1, 0, 0.5), (3, 4, 0, 0.5)], annotated=[(3, 4, 0), (7, 7, 0)])
    mild, chest, pain, comma = (rough_odds(*c) for c in ((0, 1), (1, 2), (2, 4), (0, 3)))
    assert features[:, group("words")][:, :6] == pytest.approx(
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
    features = features_of("Fever, cough.\nRash", candidates)
    assert features[:, group("list")] == pytest.approx(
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
    by_chance = [note(choose.choice(["[drug d] ", "d ", "d "]) + "x" * n, n) for n in range(1, 500)]
    thresholds = [reranker_of(corpus).decision_threshold for corpus in (clear, by_chance)]
    assert thresholds == pytest.approx([1 / 2, 1 / 3])


def test_min_documents_keeps_rare_words_and_phrases_out_of_the_reranker(training):
    words = {word.lower() for each in training for word in re.findall(r"\w+|\.", each.text)}
    sizes = [len(reranker_of(training, min_documents=least).lexicon.keys) for least in (1, 2)]
    # A drug is also counted as a typed word, a phrase and a typed phrase.
    assert sizes == [len(words) + 3 * len(training), len(words) - 2 * len(training)]


def test_a_few_long_notes_are_folded_by_their_sentences(training):
    def joined(some):
        return note(" ".join(re.sub(n.entities[0].text, r"[drug \g<0>]", n.text) for n in some))

    model = picrf.train([joined(training[:75]), joined(training[75:])], threads=1)
    assert model.options.evidence
    assert picrf.evaluate(model, list(made_up(100, 1))).f1 > 0.95


def test_a_small_corpus_trains_without_folds_and_says_so(notes, caplog):
    caplog.set_level(logging.INFO, "picrf")
    options = picrf.train(notes[:2], threads=1).options
    assert (options.evidence, options.calibrate) == (False, False)
    assert "The reranker and calibration are off" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tune": True}, "--tune needs at least 20 different sentences"),
        ({"evidence": True}, "--evidence needs at least"),
        ({"calibrate": True}, "--calibrate needs at least"),
        ({"evidence": True, "calibrate": False}, "Leave out --no-calibrate"),
        ({"tune": True, "c2": 1}, "--tune chooses c1 and c2"),
    ],
)
def test_what_cannot_be_done_is_refused(notes, options, message):
    with pytest.raises(PicrfError, match=message):
        picrf.train(notes[:2], **options)


def test_tuning_trains_with_the_penalties_that_scored_best(notes, caplog):
    caplog.set_level(logging.INFO, "picrf")
    model = picrf.train(notes, features="set2", tune=True, threads=1)
    tried = dict(said.split(": held-out F1 ") for said in caplog.messages if "held-out F1" in said)
    c1, c2 = model.options.c1, model.options.c2
    assert len(set(tried.values())) > 2
    assert tried[f"c1 = {c1:g}, c2 = {c2:g}"] == max(tried.values())
    again = picrf.train(notes, features="set2", c1=c1, c2=c2, threads=1)
    assert model.tag(notes[0]) == again.tag(notes[0])


def test_a_particle_left_out_is_told_from_text_that_runs_on():
    texts = ["복통이 있음", "복통이있어서내원함", "두통은 없음", "상복통 있음", "복통 있음"]
    tokens = tokenize(texts)
    firsts = tokens.note_bounds[:-1] + np.int32([0, 0, 0, 1, 0])
    spans = np.column_stack([firsts, firsts + 1, 0 * firsts])
    notes, lexicon, _ = given(tokens, spans[:0], LATEST)
    edges = np.int32([[P.head, P.tail]])
    keys = span_features(notes, lexicon, edges, spans, np.full(5, 0.5)).sparse[:, 0].tolist()
    assert [keys.index(key) for key in keys] == [0, 1, 0, 3, 4]


def test_by_default_a_conjunction_of_one_note_gets_no_weight(training):
    sizes = [len(reranker_of(training, min_documents=n).conjunctions.keys) for n in (None, 1)]
    assert sizes[0] < len(training) < sizes[1]
