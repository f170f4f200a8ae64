"""`--teacher`: a CRF with an encoder's vectors labels unlabelled notes, for a plain one to learn.

Each fold has its own teacher, which has not seen that fold. So nothing of a fold's annotations
reaches the student that is judged on it, and the reranker and calibration stay honest.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from picrf._crf.design import Design
from picrf._features.encoder import Encoder
from picrf._stages.choosing import likeliest
from picrf._stages.tagger.folds import find_spans
from picrf._stages.tagger.problem import Problem
from picrf._stages.training import Training

_THRESHOLD = 0.25
"""The probability at which a teacher's span becomes a label. Below a half, because a student that
is told `O` wherever its teacher doubts learns to miss entities."""


def taught(problem: Problem, training: Training) -> Problem:
    """The student's problem: all the notes, with a teacher's labels on the unlabelled ones."""
    corpus, options = problem.corpus, replace(training.options, converge=False)
    assert options.teacher
    originals = training.tokenize(corpus.tokens.notes[: corpus.originals])
    encoder, vectors = Encoder.for_training(
        options.teacher, originals, training.threads, is_teacher=True
    )
    training.choose(teacher=encoder.name)
    teacher = replace(problem.with_vectors(vectors), usable=corpus.annotated)

    @cache
    def labelled(without: int | None) -> Design:
        model, design = teacher.learn(options, 1, without), problem.design
        spans, probabilities = find_spans(teacher, model, corpus.unlabelled, _THRESHOLD)
        kept = likeliest(spans, probabilities, _THRESHOLD, len(corpus.tokens))
        tags = problem.scheme.encode(spans[kept], len(corpus.tokens))
        return replace(design, tags=np.where(corpus.unlabelled, tags, design.tags))

    return replace(problem, usable=np.ones_like(problem.usable), labelled=labelled)
