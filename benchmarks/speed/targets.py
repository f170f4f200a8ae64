"""Jobs, the figures that they give, and what is asked of a pair of figures."""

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
class Target:
    words: str
    value: Callable[[Any, Any], float]
    """Of picrf's median and the other's."""
    form: str
    met: Callable[[float], bool]


@dataclass(frozen=True)
class Line:
    title: str
    figure: str
    ours: Job
    other: Job | None
    target: Target
    other_figure: str | None = None
    """The other's figure, if it has another name."""


def faster(times: float) -> Target:
    return Target(f"≥ {times}× faster", lambda a, b: b / a, "{:.1f}× faster", lambda v: v >= times)


def at_most(times: float) -> Target:
    return Target(f"≤ {times:.3g}×", lambda a, b: a / b, "{:.2f}×", lambda v: v <= times)


def under(limit: float) -> Target:
    return Target(f"< {limit}", lambda a, b: a, "", lambda v: v < limit)


def _agreement(ours: str, theirs: str) -> float:
    return sum(map(eq, ours, theirs)) / max(len(ours), len(theirs))


NONE = Target("0", lambda a, b: a, "", lambda v: v == 0)
SAME = Target("the same", lambda a, b: a - b, "{:+,.0f}", lambda v: v == 0)
HIGHER = Target("higher", lambda a, b: a - b, "{:+.4f}", lambda v: v > 0)
F1_KEPT = Target("≥ −0.003", lambda a, b: a - b, "{:+.4f}", lambda v: v >= -0.003)
LOSS_KEPT = Target("≤ +0.1%", lambda a, b: a / b - 1, "{:+.3%}", lambda v: v <= 0.001)
TAGS_AGREE = Target("≥ 99.8%", _agreement, "{:.3%}", lambda v: v >= 0.998)
