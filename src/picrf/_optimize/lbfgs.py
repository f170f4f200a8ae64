"""Minimise  f(w) + c1 * sum |w| + c2 * sum w^2  by L-BFGS, or by OWL-QN when c1 > 0.

The *history* holds the last few steps s[i], and the change y[i] that each made to the gradient.
With the slope g and the preconditioner P, the two-loop recursion gives the next direction:

    newest to oldest:  a[i] = s[i] . (g - sum_{j > i} a[j] y[j]) / (s[i] . y[i])
                       r    = gamma * P (g - sum_i a[i] y[i])
    oldest to newest:  b[i] = a[i] - y[i] . (r + sum_{j < i} b[j] s[j]) / (s[i] . y[i])
    direction = -(r + sum_i b[i] s[i]),   where gamma = s . y / (y . P y) for the newest step

It runs on a small table of those vectors' inner products, so an iteration reads the history twice
instead of four times. No sum goes through BLAS, whose last bits change with its thread count.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from picrf._optimize.preconditioner import Preconditioner
from picrf._runtime.jit import F32, F64, F32s, F64s, summing_kernel
from picrf._runtime.threads import ThreadPool

_PIECE = 2**17  # Threads share out pieces of this fixed size.
_RUN = 2**10  # Sums run this far in float32, inside the fastest cache.

MakePreconditioner = Callable[[F32, float], Preconditioner]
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


@summing_kernel
def _products(history: F32s, begin: int, scale: F32, a: F32, b: F32) -> F64s:
    """The inner products of `a` and `b` with the piece of each row of `history` from `begin`. Even
    rows are steps; odd rows are changes of gradient, whose products are weighted by `scale`."""
    totals = np.zeros((len(history), 2))
    both = np.empty((4, _RUN), np.float32)
    for start in range(0, len(a), _RUN):
        run_a, run_b, run_scale = a[start:][:_RUN], b[start:][:_RUN], scale[start:][:_RUN]
        for n in range(len(run_a)):
            both[0, n], both[1, n] = run_a[n], run_b[n]
            both[2, n], both[3, n] = run_a[n] * run_scale[n], run_b[n] * run_scale[n]
        for row in range(len(history)):
            vector, x, y = history[row][begin + start :], both[row % 2 * 2], both[row % 2 * 2 + 1]
            with_a = with_b = np.float32(0)
            for n in range(len(run_a)):
                with_a += vector[n] * x[n]
                with_b += vector[n] * y[n]
            totals[row, 0] += with_a
            totals[row, 1] += with_b
    return totals


@summing_kernel
def _combine(
    history: F32s, begin: int, scale: F32, steepest: F32, mix: F32, direction: F32
) -> None:
    """direction = sum of mix * steps + scale * (mix[-1] * steepest + sum of mix * changes)."""
    for start in range(0, len(direction), _RUN):
        out, run_scale, slope = direction[start:][:_RUN], scale[start:], steepest[start:]
        for n in range(len(out)):
            out[n] = mix[-1] * slope[n] * run_scale[n]
        for row in range(0, len(history), 2):
            step, change = history[row][begin + start :], history[row + 1][begin + start :]
            of_step, of_change = mix[row], mix[row + 1]
            for n in range(len(out)):
                out[n] += of_step * step[n] + of_change * change[n] * run_scale[n]


class _Point:
    """Weights, and what is known there. `norm` is their length, and `slope` that of `steepest`."""

    def __init__(self, size: int, signed: bool) -> None:
        self.weights, self.gradient = np.zeros(size, np.float32), np.zeros(size, np.float32)
        self.steepest = np.zeros(size, np.float32) if signed else self.gradient
        self.loss = self.norm = self.slope = math.nan


class _Search:
    """The optimiser's state. It stands `here`, and tries `there`."""

    def __init__(
        self,
        function: Callable[[F32, F32], float],
        preconditioner: Preconditioner,
        settings: Settings,
        pool: ThreadPool,
    ) -> None:
        self.function, self.preconditioner = function, preconditioner
        self.settings, self.pool = settings, pool
        size, memories = len(preconditioner.scale), settings.memories
        self.here = _Point(size, settings.c1 > 0)
        self._make_workspace()
        self.history = np.zeros((2 * memories, size), np.float32)
        """Row 2i is s[i], and row 2i + 1 is y[i]."""
        self.remembered: list[int] = []
        """The places i that are in use, oldest first."""
        self.with_change = np.zeros((2 * memories, memories))
        """[2i, j] is s[i] . y[j], and [2i + 1, j] is y[i] . P y[j]."""
        self.with_slope = np.zeros(2 * memories)
        """[2i] is s[i] . g, and [2i + 1] is y[i] . P g."""
        self.solved = np.zeros((memories + 1, 0))
        """P y[i] for each i, and then P g, on the preconditioner's block."""

    def _make_workspace(self) -> None:
        self.there = _Point(len(self.preconditioner.scale), self.settings.c1 > 0)
        self.direction = np.zeros(len(self.preconditioner.scale), np.float32)

    def _over_pieces(self, work: Callable[[slice], Any]) -> Any:
        """Share the vectors out among the threads, and sum what `work` returns, if anything."""
        count = -(-len(self.preconditioner.scale) // _PIECE)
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
        """Set `direction` by the two-loop recursion. With no history, it has length 1 under P."""
        places, with_change, with_slope = self.remembered, self.with_change, self.with_slope
        mix = np.zeros(len(self.history) + 1)
        if places:
            newest = places[-1]
            gamma = with_change[2 * newest, newest] / with_change[2 * newest + 1, newest]
        else:
            slope, in_block = self.here.steepest, self.here.steepest[self.preconditioner.block]
            self.solved[-1] = self.preconditioner.solve(in_block, in_block)[0]
            length = (slope**2 * self.preconditioner.scale).sum(dtype=np.float64)
            gamma = 1 / math.sqrt(length + (in_block * self.solved[-1]).sum())
        a, b = np.zeros(self.settings.memories), np.zeros(self.settings.memories)
        for i in reversed(places):
            inner = with_slope[2 * i] - (a * with_change[2 * i]).sum()
            a[i] = inner / with_change[2 * i, i]
        for i in places:
            inner = gamma * (with_slope[2 * i + 1] - (a * with_change[2 * i + 1]).sum())
            inner += (b * with_change[0::2, i]).sum()
            b[i] = a[i] - inner / with_change[2 * i, i]
        mix[0:-1:2], mix[1::2], mix[-1] = -b, gamma * a, -gamma
        single, steepest = mix.astype(np.float32), self.here.steepest

        direction, scale = self.direction, self.preconditioner.scale
        self._over_pieces(
            lambda p: _combine(self.history, p.start, scale[p], steepest[p], single, direction[p])
        )
        of_solved = np.append(mix[1::2], -gamma)
        direction[self.preconditioner.block] += (of_solved[:, None] * self.solved).sum(0)
        if self.settings.c1:  # A weight leaves zero only downhill.
            direction *= (direction * steepest < 0) | (self.here.weights != 0)

    def step(self) -> bool:
        """A backtracking line search: take the first length at which the loss falls by 1e-4 of
        what the slope predicts (Armijo's rule). False if there is none."""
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
        """Add the last step to the history, unless its curvature s . y is not positive."""
        here, there, place = self.here, self.there, self._next_place()

        def subtract(p: slice) -> None:
            np.subtract(here.weights[p], there.weights[p], out=self.history[2 * place, p])
            np.subtract(here.gradient[p], there.gradient[p], out=self.history[2 * place + 1, p])

        self._over_pieces(subtract)
        self._multiply(place)
        self.remembered = [other for other in self.remembered if other != place]
        if (self.with_change[2 * place : 2 * place + 2, place] > 0).all():
            self.remembered.append(place)

    def precondition(self, make: MakePreconditioner) -> None:
        del self.preconditioner, self.there, self.direction  # To free their memory meanwhile.
        self.preconditioner = make(self.here.weights, self.here.loss)
        self.solved = np.zeros((len(self.solved), len(self.preconditioner.block)))
        self._make_workspace()
        for place in self.remembered:
            self._multiply(place)

    def _multiply(self, place: int) -> None:
        """Bring up to date the inner products with y[place], and with the slope."""
        change, slope = self.history[2 * place + 1], self.here.steepest
        scale, block = self.preconditioner.scale, self.preconditioner.block
        products = self._over_pieces(
            lambda p: _products(self.history, p.start, scale[p], change[p], slope[p])
        )
        changes = self.history[1::2, block]
        self.solved[[place, -1]] = self.preconditioner.solve(changes[place], slope[block])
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
    preconditioners: Mapping[int, MakePreconditioner] | None = None,
) -> Minimum:
    """`function(weights, gradient)` writes the gradient of f and returns its value.

    The preconditioner starts as the diagonal `scale`. `preconditioners[n]` makes the one to use
    after n iterations.
    """
    search = _Search(function, Preconditioner(scale), settings, pool)
    del scale  # A later preconditioner frees it.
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
        if preconditioners and iterations in preconditioners:
            search.precondition(preconditioners[iterations])
        search.aim()
        if search.step():
            search.remember()
            losses.append(search.here.loss)
            report(iterations + 1, search.here.loss)
        elif search.remembered:
            search.remembered = []
        else:  # Not even the steepest way leads down: float32 can see no lower point.
            return Minimum(here.weights, here.loss, iterations, True)
