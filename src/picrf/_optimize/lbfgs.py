"""Minimise  f(w) + c1 * sum |w| + c2 * sum w^2  by L-BFGS, or by OWL-QN when c1 > 0.

The two-loop recursion runs on the inner products of the remembered steps, so an iteration reads
their vectors twice instead of four times. No sum goes through BLAS, whose last bits change with
its thread count.

Those vectors are most of training's memory. They only shape the path, so each number is kept as
the upper half of its float32.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from picrf._optimize.preconditioner import Metric
from picrf._runtime.jit import F32, F64, U16, F64s, U16s, helper, kernel, summing_kernel
from picrf._runtime.threads import ThreadPool

_PIECE = 2**17  # Threads share out pieces of this fixed size.
_RUN = 2**10  # Sums run this far in float32, inside the fastest cache.
_HALF, _ROUNDING = np.uint32(16), np.uint32(2**15)

Measure = Callable[[F32, float], Metric]
"""From the weights and their loss."""


@dataclass(frozen=True)
class Settings:
    """The defaults of the stopping rule are CRFsuite's."""

    c1: float
    c2: float
    max_iterations: int | None = None
    epsilon: float = 1e-5
    """Stop when |gradient| / max(1, |weights|) is no more than this,"""
    delta: float = 1e-5
    period: int = 10
    """or when the loss fell by less than `delta` of itself in the last `period` iterations."""
    memories: int = 6
    max_linesearch: int = 20


class Minimum(NamedTuple):
    weights: F32
    loss: float
    iterations: int
    converged: bool


@summing_kernel
def _penalise(weights: F32, gradient: F32, c1: float, c2: float, steepest: F32) -> F64:
    """Add the L2 term to `gradient`, and write the steepest slope, which allows for L1's corner
    at zero. Return sum |w|, sum w^2 and the slope's sum of squares."""
    l1, l2, zero = np.float32(c1), np.float32(2 * c2), np.float32(0)
    absolute = squares = slopes = 0.0
    for n in range(len(weights)):
        weight = weights[n]
        slope = gradient[n] + l2 * weight
        gradient[n] = slope
        up, down = slope + l1, slope - l1
        slope = up if weight > 0 else down if weight < 0 else min(up, zero) + max(down, zero)
        if len(steepest):
            steepest[n] = slope
        absolute += abs(weight)
        squares += np.float64(weight) * weight
        slopes += slope * slope
    return np.array([absolute, squares, slopes])


@summing_kernel
def _move(old: F32, direction: F32, steepest: F32, length: float, signed: bool, new: F32) -> float:
    """Step from `old` to `new`, and return the change of loss that the slope predicts.
    If `signed`, a weight stops at zero instead of crossing it."""
    change, step = 0.0, np.float32(length)
    for n in range(len(old)):
        weight = old[n] + step * direction[n]
        if signed and weight * (old[n] if old[n] != 0 else -steepest[n]) <= 0:
            weight = np.float32(0)
        new[n] = weight
        change += (weight - old[n]) * steepest[n]
    return change


@kernel
def _keep_difference(new: F32, old: F32, halves: U16) -> None:
    for n in range(len(new)):
        halves[n] = (np.float32(new[n] - old[n]).view(np.uint32) + _ROUNDING) >> _HALF


@helper
def _whole(half: np.uint16) -> np.float32:
    return np.uint32(np.uint32(half) << _HALF).view(np.float32)


@summing_kernel
def _products(memory: U16s, begin: int, scale: F32, a: U16, b: F32) -> F64s:
    """Each remembered vector's inner products with `a` and `b`. Even rows of `memory` are steps;
    odd rows are changes of gradient, whose products are weighted by `scale`."""
    totals = np.zeros((len(memory), 2))
    both = np.empty((4, _RUN), np.float32)
    for start in range(0, len(a), _RUN):
        run_a, run_b, run_scale = a[start:][:_RUN], b[start:][:_RUN], scale[start:][:_RUN]
        for n in range(len(run_a)):
            both[0, n], both[1, n] = _whole(run_a[n]), run_b[n]
            both[2, n], both[3, n] = _whole(run_a[n]) * run_scale[n], run_b[n] * run_scale[n]
        for row in range(len(memory)):
            vector, x, y = memory[row][begin + start :], both[row % 2 * 2], both[row % 2 * 2 + 1]
            with_a = with_b = np.float32(0)
            for n in range(len(run_a)):
                with_a += _whole(vector[n]) * x[n]
                with_b += _whole(vector[n]) * y[n]
            totals[row, 0] += with_a
            totals[row, 1] += with_b
    return totals


@summing_kernel
def _combine(memory: U16s, begin: int, scale: F32, steepest: F32, mix: F32, direction: F32) -> None:
    """direction = sum of mix * steps + scale * (mix[-1] * steepest + sum of mix * changes)."""
    for start in range(0, len(direction), _RUN):
        out, run_scale, slope = direction[start:][:_RUN], scale[start:], steepest[start:]
        for n in range(len(out)):
            out[n] = mix[-1] * slope[n] * run_scale[n]
        for row in range(0, len(memory), 2):
            step, change = memory[row][begin + start :], memory[row + 1][begin + start :]
            of_step, of_change = mix[row], mix[row + 1]
            for n in range(len(out)):
                out[n] += of_step * _whole(step[n]) + of_change * _whole(change[n]) * run_scale[n]


class _Point:
    def __init__(self, size: int, signed: bool) -> None:
        self.weights, self.gradient = np.zeros(size, np.float32), np.zeros(size, np.float32)
        self.steepest = np.zeros(size, np.float32) if signed else self.gradient
        self.loss = self.norm = self.slope = math.nan


class _Search:
    def __init__(
        self,
        function: Callable[[F32, F32], float],
        metric: Metric,
        settings: Settings,
        pool: ThreadPool,
    ) -> None:
        self.function, self.metric, self.settings, self.pool = function, metric, settings, pool
        size, memories = len(metric.scale), settings.memories
        self.here = _Point(size, settings.c1 > 0)
        self._make_room()
        self.memory = np.zeros((2 * memories, size), np.uint16)
        self.remembered: list[int] = []  # Places in memory, oldest first.
        self.with_change = np.zeros((2 * memories, memories))
        self.with_slope = np.zeros(2 * memories)
        self.solved = np.zeros((memories + 1, 0))  # `metric.solve` of each change, and the slope.

    def _make_room(self) -> None:
        """What one step works in."""
        self.there = _Point(len(self.metric.scale), self.settings.c1 > 0)
        self.direction = np.zeros(len(self.metric.scale), np.float32)

    def _over_pieces(self, work: Callable[[slice], Any]) -> Any:
        count = -(-len(self.metric.scale) // _PIECE)
        results = self.pool.run(count, lambda n: work(slice(n * _PIECE, (n + 1) * _PIECE)))
        return None if results[0] is None else sum(results)

    def evaluate(self, point: _Point) -> None:
        c1, c2 = self.settings.c1, self.settings.c2
        loss = self.function(point.weights, point.gradient)
        steepest = point.steepest if c1 else point.steepest[:0]  # Without L1 it is the gradient.
        absolute, squares, slopes = self._over_pieces(
            lambda p: _penalise(point.weights[p], point.gradient[p], c1, c2, steepest[p])
        )
        point.loss = float(loss + c1 * absolute + c2 * squares)
        point.norm, point.slope = math.sqrt(squares), math.sqrt(slopes)

    def _next_place(self) -> int:
        free = set(range(self.settings.memories)) - set(self.remembered)
        return min(free) if free else self.remembered[0]

    def aim(self) -> None:
        """The two-loop recursion."""
        places, with_change, with_slope = self.remembered, self.with_change, self.with_slope
        mix = np.zeros(len(self.memory) + 1)
        if places:
            newest = places[-1]
            gamma = with_change[2 * newest, newest] / with_change[2 * newest + 1, newest]
        else:
            slope, stiff = self.here.steepest, self.here.steepest[self.metric.stiff]
            self.solved[-1] = self.metric.solve(stiff, stiff)[0]
            length = (slope**2 * self.metric.scale).sum(dtype=np.float64)
            gamma = 1 / math.sqrt(length + (stiff * self.solved[-1]).sum())
        alpha, steps = np.zeros(self.settings.memories), np.zeros(self.settings.memories)
        for i in reversed(places):
            inner = with_slope[2 * i] - (alpha * with_change[2 * i]).sum()
            alpha[i] = inner / with_change[2 * i, i]
        for i in places:
            inner = gamma * (with_slope[2 * i + 1] - (alpha * with_change[2 * i + 1]).sum())
            inner += (steps * with_change[0::2, i]).sum()
            steps[i] = alpha[i] - inner / with_change[2 * i, i]
        mix[0:-1:2], mix[1::2], mix[-1] = -steps, gamma * alpha, -gamma
        single, steepest = mix.astype(np.float32), self.here.steepest

        direction, scale = self.direction, self.metric.scale
        self._over_pieces(
            lambda p: _combine(self.memory, p.start, scale[p], steepest[p], single, direction[p])
        )
        direction[self.metric.stiff] += (np.append(mix[1::2], -gamma)[:, None] * self.solved).sum(0)
        if self.settings.c1:  # A weight leaves zero only downhill.
            direction *= (direction * steepest < 0) | (self.here.weights != 0)

    def step(self) -> bool:
        """Go along the direction, as far as lowers the loss enough. False if nowhere does."""
        here, there, length, signed = self.here, self.there, 1.0, self.settings.c1 > 0
        for _ in range(self.settings.max_linesearch):
            predicted = self._over_pieces(
                lambda p, length=length: _move(  # type: ignore[misc]
                    here.weights[p],
                    self.direction[p],
                    here.steepest[p],
                    length,
                    signed,
                    there.weights[p],
                )
            )
            if predicted >= 0:
                length /= 2
                continue
            self.evaluate(there)
            actual = there.loss - here.loss
            if actual <= 1e-4 * predicted:
                self.here, self.there = there, here
                return True
            parabola = predicted / (2 * (predicted - actual)) if math.isfinite(actual) else 0
            length *= min(max(parabola, 0.1), 0.5)
        return False

    def remember(self) -> None:
        here, there, place = self.here, self.there, self._next_place()

        def subtract(p: slice) -> None:
            _keep_difference(here.weights[p], there.weights[p], self.memory[2 * place, p])
            _keep_difference(here.gradient[p], there.gradient[p], self.memory[2 * place + 1, p])

        self._over_pieces(subtract)
        self._multiply(place)
        self.remembered = [other for other in self.remembered if other != place]
        if (self.with_change[2 * place : 2 * place + 2, place] > 0).all():
            self.remembered.append(place)

    def remeasure(self, measure: Measure) -> None:
        del self.metric, self.there, self.direction  # Measuring needs their memory.
        self.metric = measure(self.here.weights, self.here.loss)
        self.solved = np.zeros((len(self.solved), len(self.metric.stiff)))
        self._make_room()
        for place in self.remembered:
            self._multiply(place)

    def _multiply(self, place: int) -> None:
        """The products of all that is remembered with the change at `place`, and with the slope."""
        change, slope, metric = self.memory[2 * place + 1], self.here.steepest, self.metric
        products = self._over_pieces(
            lambda p: _products(self.memory, p.start, metric.scale[p], change[p], slope[p])
        )
        changes = (self.memory[1::2, metric.stiff].astype(np.uint32) << _HALF).view(np.float32)
        self.solved[[place, -1]] = metric.solve(changes[place], slope[metric.stiff])
        products[1::2] += (changes[:, None] * self.solved[[place, -1]]).sum(2)
        self.with_change[:, place], self.with_slope = products.T
        self.with_change[2 * place + 1] = products[1::2, 0]


def minimise(
    function: Callable[[F32, F32], float],
    scale: F32,
    settings: Settings,
    pool: ThreadPool,
    report: Callable[[int, float], None],
    start: F32 | None = None,
    measures: Mapping[int, Measure] | None = None,
) -> Minimum:
    """`function(weights, gradient)` writes the gradient of f and returns its value. The metric
    starts as the diagonal `scale`; `measures` give better ones, before their iterations."""
    search = _Search(function, Metric(scale), settings, pool)
    del scale  # A later metric frees it.
    if start is not None:
        search.here.weights[:] = start
    search.evaluate(search.here)
    losses = [search.here.loss]
    while True:
        here, iterations = search.here, len(losses) - 1
        flat = here.slope <= settings.epsilon * max(1.0, here.norm)
        stalled = 0 < settings.period <= iterations and (
            losses[-1 - settings.period] - here.loss < settings.delta * abs(here.loss)
        )
        if flat or stalled or iterations == settings.max_iterations:
            return Minimum(here.weights, here.loss, iterations, flat or stalled)
        if measures and iterations in measures:
            search.remeasure(measures[iterations])
        search.aim()
        if search.step():
            search.remember()
            losses.append(search.here.loss)
            report(iterations + 1, search.here.loss)
        elif search.remembered:
            search.remembered = []
        else:  # Not even the steepest way leads down: float32 can see no lower point.
            return Minimum(here.weights, here.loss, iterations, True)
