"""The results as a Markdown table."""

import os
import platform
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.speed.job import Figures
from benchmarks.speed.lines import Line
from benchmarks.speed.runner import Results

_COLUMNS = ("Work", "picrf", "Against", "Result", "Peak MB", "Runs")
_TIMES = ("seconds", "process", "iteration", "ours")
_FORMS = {"f1": "{:.4f}", "loss": "{:,.2f}", "memory": "{:,.0f} MB", "peak": "{:,.0f} MB"}


def table(lines: Iterable[Line], results: Results) -> Iterator[str]:
    yield _row(_COLUMNS)
    yield "|---" * len(_COLUMNS) + "|"
    for line in lines:
        sides = [results.get(str(job), []) for job in (line.ours, line.other) if job]
        names = (line.figure, line.other_figure or line.figure)
        values = [[run[name] for run in runs] for name, runs in zip(names, sides, strict=False)]
        result = "not measured"
        if all(values):
            value = line.comparison.value(_middle(values[0]), _middle(values[-1]))
            result = line.comparison.form.format(value)
        shown = [_shown(line.figure, each) for each in values] + [""]
        peaks = _peaks(sides) if line.figure in ("seconds", "memory") else ""
        runs = " / ".join(str(len(each)) for each in sides)
        yield _row([line.title, *shown[:2], result, peaks, runs])


def machine() -> str:
    facts = Path("/proc/cpuinfo").read_text().splitlines()
    names = [fact.split(":")[1].strip() for fact in facts if fact.startswith("model name")]
    packages = ", ".join(f"{name} {version(name)}" for name in ("picrf", "numba", "numpy"))
    return (
        f"{names[0] if names else platform.machine()}, {len(os.sched_getaffinity(0))} CPUs. "
        f"Python {platform.python_version()}, {packages}."
    )


def _middle(values: list[Any]) -> Any:
    return values[0] if isinstance(values[0], str) else median(values)


def _shown(figure: str, values: list[Any]) -> str:
    """The median and, for a time, half its range."""
    if not values or isinstance(values[0], str):
        return ""
    middle = median(values)
    if figure not in _TIMES:
        return _FORMS.get(figure, "{:,.0f}").format(middle)
    time = f"{1000 * middle:.3g} ms" if middle < 0.9995 else f"{float(f'{middle:.3g}'):g} s"
    return f"{time} ±{(max(values) - min(values)) / 2 / middle:.0%}" if values[1:] else time


def _peaks(sides: list[list[Figures]]) -> str:
    peaks = [[run["peak"] for run in runs if "peak" in run] for runs in sides]
    return " / ".join(f"{median(p):,.0f}" if p else "–" for p in peaks) if any(peaks) else ""


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
