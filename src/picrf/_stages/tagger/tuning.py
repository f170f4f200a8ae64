"""Choosing c1 and c2 by cross-validation on the training notes."""

from dataclasses import replace

from picrf._options import Options
from picrf._progress import log
from picrf._stages.tagger.folds import held_out_f1
from picrf._stages.tagger.problem import Problem

_C2 = (0.03, 0.1, 0.3, 1.0, 3.0)
_C1 = (0.0, 0.03, 0.1, 0.3)


def tuned(problem: Problem, options: Options, threads: int) -> Options:
    """The options with the best c2, and then with the best c1 beside it or the next c2 down."""
    scores: dict[tuple[float, float], float] = {}

    def best_of(penalties: list[tuple[float, float]]) -> tuple[float, float]:
        for c1, c2 in penalties:
            tried = replace(options, c1=c1, c2=c2)
            scores[c1, c2] = held_out_f1(problem, tried, threads, "Tuning", None)
            log.info(f"c1 = {c1:g}, c2 = {c2:g}: held-out F1 {scores[c1, c2]:.4f}")
        return max(scores, key=scores.__getitem__)

    _, c2 = best_of([(_C1[0], c2) for c2 in _C2])
    nearby = _C2[: _C2.index(c2) + 1][-2:]
    c1, c2 = best_of([(c1, c2) for c1 in _C1[1:] for c2 in nearby])
    log.info(f"Chose c1 = {c1:g} and c2 = {c2:g}.")
    return replace(options, c1=c1, c2=c2)
