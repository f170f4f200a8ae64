"""From annotated documents to a model: each stage fits itself."""

from collections.abc import Iterable
from dataclasses import replace

from picrf._crf.training import Summary
from picrf._documents import Document
from picrf._errors import PicrfError
from picrf._model.file import new_record
from picrf._model.model import Model
from picrf._model.pipeline import Pipeline
from picrf._options import Options
from picrf._runtime.threads import thread_count
from picrf._stages import STAGES, stage_class
from picrf._stages.gold import choose_types, digest
from picrf._stages.training import Training


def fit(
    documents: Iterable[Document], options: Options, threads: int | None
) -> tuple[Model, Summary]:
    documents, threads = list(documents), thread_count(threads)
    types = choose_types(documents, options.types)
    training = Training(documents, types, options, _resolved(options), threads, record=new_record())
    if options.features != "clinical" or options.context == "line":  # As in the paper's experiment.
        training.record["versions"] |= {"tokenizer": 1, "splitter": 1}
    training.record["corpus"] = {
        "documents": len(documents),
        "sequences": len(training.tokens.sequence_bounds) - 1,
        "tokens": len(training.tokens),
        "digest": digest(documents),
    }
    # The stages that describe need only the annotations. They are quick, so they go first, and a
    # mistake in their options does not wait for the CRF.
    for kind in sorted(map(stage_class, STAGES), key=lambda kind: kind.finds_spans):
        if stage := kind.fit(training):
            training.stages.append(stage)
    stages = sorted(training.stages, key=lambda stage: list(STAGES).index(stage.name))
    assert training.summary
    return Model(Pipeline(training.options, training.record, tuple(stages))), training.summary


def _resolved(options: Options) -> Options:
    """The options with each open choice made."""
    if options.evidence and options.calibrate is False:
        raise PicrfError("--evidence always calibrates confidence. Leave out --no-calibrate.")
    if options.tune and (options.c1 or options.c2 is not None):
        raise PicrfError("--tune chooses c1 and c2. Leave out --c1 and --c2, or --tune.")
    if options.template:
        if options.features not in ("clinical", "columns"):
            raise PicrfError("--template gives the features. Leave out --features.")
        options = replace(options, features="columns")
    clinical = options.features == "clinical"
    calibrate = _given_or(options.calibrate, clinical or bool(options.evidence))
    return replace(
        options,
        types=options.types and tuple(sorted(options.types)),
        c2=0.3 if options.c2 is None else options.c2,
        keep_tokens=options.keep_tokens or options.features == "columns",
        cues=clinical if options.cues is None else options.cues,
        backoff=_given_or(options.backoff, clinical),
        evidence=_given_or(options.evidence, clinical and calibrate),
        calibrate=calibrate,
    )


def _given_or(given: bool | None, default: bool) -> bool:
    return default if given is None else given
