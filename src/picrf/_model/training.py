"""From documents to a model."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from picrf._crf.graph import build_graph
from picrf._crf.tags import Scheme
from picrf._crf.training import Summary
from picrf._documents import Document
from picrf._errors import PicrfError
from picrf._features.dictionary import Dictionary
from picrf._features.emissions import Scorer
from picrf._features.extraction import Extractor
from picrf._features.templates import feature_set
from picrf._model.model import Model
from picrf._model.parts import Parts, current_versions
from picrf._options import Options, flag
from picrf._progress import log
from picrf._runtime.threads import thread_count
from picrf._stages import gold as annotations
from picrf._stages.reranker.training import Examples, candidates
from picrf._stages.tagger.folds import LEAST_ENTITIES, LEAST_NOTES, can_hold_out
from picrf._stages.tagger.problem import Problem
from picrf._stages.tagger.tuning import tuned
from picrf._text.tokens import given_tokens, tokenize


def fit(
    documents: Iterable[Document], options: Options, threads: int | None
) -> tuple[Model, Summary]:
    documents, threads = list(documents), thread_count(threads)
    scheme = Scheme(options.scheme, annotations.choose_types(documents, options.types))
    graph = build_graph(options.model_type, scheme.tags, scheme.allows)
    asked, options = options, _resolved(options)
    extractor = _extractor(documents, options)
    tokenized = partial(tokenize, documents, options.context, options.keep_tokens)
    tokens = tokenized()
    gold = annotations.align(documents, tokens, scheme.types, scheme.name)
    annotations.report(documents, tokens, gold)

    attribute_model = encoder = vectors = held = rescorer = None
    if options.attributes:
        from picrf._stages.attributes.stage import AttributeClassifier

        attribute_model = AttributeClassifier.train(
            documents, tokens, scheme.types, options, threads
        )
    if options.encoder:
        from picrf._features.encoder import Encoder

        encoder, vectors = Encoder.for_training(options.encoder, tokens, threads)

    problem = Problem.of(scheme, graph, extractor, tokens, gold, vectors, options)
    del tokens  # They are large, and quick to make again.
    problem = problem.arranged()
    if not can_hold_out(problem):
        options = _without_folds(options, asked)
    if options.tune:
        options = tuned(problem, options, threads)
    if options.calibrate:  # First, so that its folds do not share memory with the final weights.
        held = candidates(problem, options, threads)
        if not len(held.spans):
            log.warning(
                "Document evidence and calibration are off: the CRF found no entity in held-out "
                "notes. Lower --c1 and --c2, or annotate more."
            )
            held, options = None, replace(options, evidence=False, calibrate=False)
    learned = problem.learn(options, threads)
    (attributes, names), text_of = problem.in_use(learned, extractor.seeds), problem.text_of
    corpus = {
        "documents": len(documents),
        "sequences": len(problem.design.bounds) - 1,
        "tokens": len(problem.design.tags),
        "entities": gold.counts,
        "digest": annotations.digest(documents),
    }
    del problem, vectors
    if held:
        rescorer = Examples.of(tokenized(), gold, text_of, held, options).train(threads)

    training = asdict(learned.summary)
    del training["seconds_per_iteration"]
    parts = Parts(
        # A model holds no path.
        replace(
            options,
            dictionary=tuple(
                f"{n + 1}:{Path(path).name}" for n, path in enumerate(options.dictionary)
            ),
            encoder=encoder.name if encoder else None,
        ),
        {"versions": current_versions(), "corpus": corpus, "training": training},
        scheme,
        graph,
        learned.transitions,
        Scorer(extractor, attributes, graph.columns),
        names,
        learned.matrix,
        encoder,
        rescorer,
        attribute_model,
    )
    return Model(parts), learned.summary


def _resolved(options: Options) -> Options:
    """The options with each open choice made."""
    if options.evidence and options.calibrate is False:
        raise PicrfError("--evidence always calibrates confidence. Leave out --no-calibrate.")
    if options.tune and (options.c1 or options.c2 is not None):
        raise PicrfError("--tune chooses c1 and c2. Leave out --c1 and --c2, or --tune.")
    clinical = options.features == "clinical"
    calibrate = _given_or(options.calibrate, clinical or bool(options.evidence))
    return replace(
        options,
        types=options.types and tuple(sorted(options.types)),
        c2=0.3 if options.c2 is None else options.c2,
        keep_tokens=options.keep_tokens or options.features == "columns",
        backoff=_given_or(options.backoff, clinical),
        evidence=_given_or(options.evidence, clinical and calibrate),
        calibrate=calibrate,
    )


def _given_or(given: bool | None, default: bool) -> bool:
    return default if given is None else given


def _without_folds(options: Options, asked: Options) -> Options:
    """The options for a corpus that is too small to hold out a part of."""
    needs = f"at least {LEAST_NOTES} different documents and {LEAST_ENTITIES} entities"
    for name in ("tune", "evidence", "calibrate"):
        if getattr(asked, name):
            raise PicrfError(f"{flag(name)} needs {needs}. Annotate more, or leave it out.")
    if options.calibrate:
        log.info(f"Document evidence and calibration are off: they need {needs}.")
    return replace(options, evidence=False, calibrate=False)


def _extractor(documents: Sequence[Document], options: Options) -> Extractor:
    given = [given_tokens(document) for document in documents]
    columns = 0
    if options.features == "columns":
        widths = {len(rows.columns) if rows else 0 for rows in given}
        if len(widths) > 1 or min(widths) < 2:
            raise PicrfError(
                "--features columns needs column files, all with the same columns. "
                "For other corpora, use clinical, set1 or set2."
            )
        columns = widths.pop() - 1
    spacing = all(rows is None or rows.characters for rows in given)
    dictionaries = [Dictionary.read(path) for path in options.dictionary]
    templates = feature_set(
        options.features, spacing=spacing, columns=columns, dictionaries=len(dictionaries)
    )
    return Extractor(templates, dictionaries)
