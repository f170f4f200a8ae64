"""One corpus's way to the CRF's weights."""

from dataclasses import asdict

from picrf._crf.graph import build_graph
from picrf._crf.tags import Scheme
from picrf._crf.training import Learned
from picrf._errors import PicrfError
from picrf._features.emissions import Emitter
from picrf._options import flag
from picrf._progress import log
from picrf._stages.tagger.corpus import FEWEST_ENTITIES, FEWEST_SEQUENCES, Corpus
from picrf._stages.tagger.features import extractor_for
from picrf._stages.tagger.folds import CANDIDATE_THRESHOLD, HeldOut, learn_with_folds
from picrf._stages.tagger.inheritance import inherit
from picrf._stages.tagger.problem import SMALLEST_WEIGHT, Problem
from picrf._stages.tagger.stage import Tagger
from picrf._stages.tagger.tuning import tuned
from picrf._stages.tagger.unlabelled import chosen_texts
from picrf._stages.training import Training


def fit(training: Training) -> Tagger:
    scheme = Scheme(training.options.scheme, training.types)
    graph = build_graph(training.options.model_type, scheme.tags, scheme.allows)
    extractor = extractor_for(training)
    unlabelled = chosen_texts(training) if training.options.teacher else []
    corpus = Corpus.of(training, unlabelled)
    del training.tokens  # The corpus has them too, and memory is at its peak from here on.
    if not corpus.can_hold_out:
        _go_without_folds(training)
    elif training.options.min_documents is None and not corpus.min_documents.document_of.any():
        log.warning(
            "The corpus is one document, so the model learns none of its unannotated words, which "
            "may be names. Split it into notes, or keep every word with --min-documents 1."
        )

    problem, encoder, inheritance = Problem.of(corpus, scheme, graph, extractor), None, None
    if training.options.converge:
        problem = problem.for_lbfgs()
    if name := training.options.encoder:
        from picrf._features.encoder import Encoder

        encoder, vectors = Encoder.for_training(name, corpus.tokens, training.threads)
        training.choose(encoder=encoder.name)
        problem = problem.with_vectors(vectors)
    if training.older:
        problem, inheritance = inherit(training.older, problem, training)
    if unlabelled:
        from picrf._stages.tagger.teacher import taught

        problem = taught(problem, training)

    learned, features = _learn(problem, training), problem.features
    if inheritance:
        features, learned = inheritance.folded(graph, features, learned)
    if inheritance or not training.options.converge:
        learned = learned.pruned(SMALLEST_WEIGHT)

    training.summary = learned.summary
    training.record["training"] = asdict(learned.summary)
    del training.record["training"]["seconds_per_iteration"]  # The file depends on no clock.
    training.record["corpus"]["entities"] = corpus.counts
    used, weights = learned.in_use(graph)
    emitter = Emitter(features.extractor, features.keys[used], weights)
    threshold = _candidate_threshold(training)
    return Tagger(scheme, emitter, features.names.only(used), threshold, learned.matrix, encoder)


def _learn(problem: Problem, training: Training) -> Learned:
    if training.options.tune:
        training.options = tuned(problem, training.options, training.threads)
    options, threads = training.options, training.threads
    if not options.calibrate:
        return problem.learn(options, threads)
    may_converge = training.asked.converge is None and not options.converge
    both = learn_with_folds(problem, options, threads, _candidate_threshold(training), may_converge)
    if not both:
        log.info("A few passes fit these notes poorly, so training goes on to convergence.")
        training.choose(converge=True)
        return _learn(problem.for_lbfgs(), training)
    learned, held = both
    _keep_for_the_reranker(held, training)
    return learned


def _candidate_threshold(training: Training) -> float | None:
    return CANDIDATE_THRESHOLD if training.options.evidence else None


def _keep_for_the_reranker(held: HeldOut, training: Training) -> None:
    if len(held.spans):
        training.held_out = held
        return
    log.warning(
        "The reranker and calibration are off: the CRF found no entity in held-out notes. "
        "Lower --c1 and --c2, or annotate more."
    )
    training.choose(evidence=False, calibrate=False)


def _go_without_folds(training: Training) -> None:
    needs = f"at least {FEWEST_SEQUENCES} different sentences and {FEWEST_ENTITIES} entities"
    for name in ("tune", "evidence", "calibrate"):
        if getattr(training.asked, name):
            raise PicrfError(f"{flag(name)} needs {needs}. Annotate more, or leave it out.")
    if training.options.calibrate:
        log.info(f"The reranker and calibration are off: they need {needs}.")
    training.choose(evidence=False, calibrate=False)
    # No fold can show whether AdaGrad underfits, and so small a corpus converges at once.
    if training.asked.converge is None:
        training.choose(converge=True)
