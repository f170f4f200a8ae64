"""Jobs, the figures that they give, and how a pair of figures is compared."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import eq
from typing import Any


@dataclass(frozen=True)
class Job:
    function: str
    arguments: tuple[Any, ...] = ()
    peer: bool = False
    slow: bool = False
    """Whether it takes about a minute or more, and so has the smaller count of repeats."""
    needs: tuple["Job", ...] = ()
    """The jobs that leave files for this one."""

    def __str__(self) -> str:
        return f"{self.function}({', '.join(map(str, self.arguments))})"


@dataclass(frozen=True)
class Comparison:
    value: Callable[[Any, Any], float]
    """Of picrf's median and the other's."""
    form: str


@dataclass(frozen=True)
class Line:
    title: str
    figure: str
    ours: Job
    other: Job | None
    comparison: Comparison
    other_figure: str | None = None
    """The other's figure, if it has another name."""


def _agreement(ours: str, theirs: str) -> float:
    return sum(map(eq, ours, theirs)) / max(len(ours), len(theirs))


FASTER = Comparison(lambda a, b: b / a, "{:.1f}× as fast")
RATIO = Comparison(lambda a, b: a / b, "{:.2f}×")
COUNT_GAP = Comparison(lambda a, b: a - b, "{:+,.0f}")
F1_GAP = Comparison(lambda a, b: a - b, "{:+.4f}")
LOSS_GAP = Comparison(lambda a, b: a / b - 1, "{:+.3%}")
AGREEMENT = Comparison(_agreement, "{:.3%}")
