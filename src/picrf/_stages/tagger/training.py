"""One corpus's way to the CRF's weights."""

from dataclasses import asdict

from picrf._crf.graph import build_graph
from picrf._crf.tags import Scheme
from picrf._errors import PicrfError
from picrf._features.emissions import Emitter
from picrf._options import flag
from picrf._progress import log
from picrf._stages.tagger.corpus import FEWEST_DOCUMENTS, FEWEST_ENTITIES, Corpus
from picrf._stages.tagger.features import extractor_for
from picrf._stages.tagger.folds import hold_out
from picrf._stages.tagger.problem import Problem
from picrf._stages.tagger.stage import Tagger
from picrf._stages.tagger.tuning import tuned
from picrf._stages.training import Training

_CANDIDATE_THRESHOLD = 0.02


def fit(training: Training) -> Tagger:
    scheme = Scheme(training.options.scheme, training.types)
    graph = build_graph(training.options.model_type, scheme.tags, scheme.allows)
    extractor = extractor_for(training)
    corpus = Corpus.of(training)
    if not corpus.can_hold_out:
        _go_without_folds(training)

    encoder = vectors = None
    if name := training.options.encoder:
        from picrf._features.encoder import Encoder

        encoder, vectors = Encoder.for_training(name, corpus.tokens, training.threads)
        training.choose(encoder=encoder.name)
    problem = Problem.of(corpus, scheme, graph, extractor, vectors)

    if training.options.tune:
        training.options = tuned(problem, training.options, training.threads)
    if training.options.calibrate:
        _hold_out_for_the_reranker(problem, training)
    learned = problem.learn(training.options, training.threads)

    training.summary = learned.summary
    training.record["training"] = asdict(learned.summary)
    del training.record["training"]["seconds_per_iteration"]  # The file depends on no clock.
    training.record["corpus"]["entities"] = corpus.gold.counts
    keys, names, weights = problem.weighted(learned)
    emitter = Emitter(extractor, keys, weights)
    return Tagger(scheme, emitter, names, _candidate_threshold(training), learned.matrix, encoder)


def _candidate_threshold(training: Training) -> float | None:
    return _CANDIDATE_THRESHOLD if training.options.evidence else None


def _hold_out_for_the_reranker(problem: Problem, training: Training) -> None:
    threshold = _candidate_threshold(training)
    held = hold_out(problem, training.options, training.threads, threshold, "Calibrating")
    if len(held.spans):
        training.held_out = held
        return
    log.warning(
        "The reranker and calibration are off: the CRF found no entity in held-out notes. "
        "Lower --c1 and --c2, or annotate more."
    )
    training.choose(evidence=False, calibrate=False)


def _go_without_folds(training: Training) -> None:
    needs = f"at least {FEWEST_DOCUMENTS} different documents and {FEWEST_ENTITIES} entities"
    for name in ("tune", "evidence", "calibrate"):
        if getattr(training.asked, name):
            raise PicrfError(f"{flag(name)} needs {needs}. Annotate more, or leave it out.")
    if training.options.calibrate:
        log.info(f"The reranker and calibration are off: they need {needs}.")
    training.choose(evidence=False, calibrate=False)
