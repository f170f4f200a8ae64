"""Forward-backward and Viterbi on any state graph, sixteen sequences at a time.

Sequences arrive longest first and run side by side, one to a SIMD lane. A *history* holds a value
for every [position, state, lane], in that order, so each edge is one vector operation however
sparse the graph is. No operation mixes lanes, so a result does not depend on the rest of its batch.

A sequence of n tokens has n + 1 steps: the last, at `position == length`, enters the boundary
state. That turns start and end weights into ordinary edges.
"""

import math
from typing import NamedTuple

import numpy as np

from picrf._crf.graph import Wiring
from picrf._runtime.jit import F32, F64, I32, U32, F32s, allocating_helper, helper, kernel
from picrf._runtime.simd import (
    LANES,
    Vector,
    add_lanes,
    exp,
    fma,
    if_less,
    load,
    maximum,
    prefetch,
    scratch,
    splat,
    store,
    transpose,
)

_FLOOR, _SAFE_GAIN = 1e-30, 1e17  # See `is_safe`.
_LONG = 256  # Of tokens. See `next_batch`.
_ROWS_AHEAD = 2  # The CPU does not foresee sixteen streams of rows.
_RING = 4  # The steps whose `ahead` is kept, as `_add_edge_uses` takes them.
_STEPS_BETWEEN_FLUSHES = 256
_STEPS_BETWEEN_RESCALES = 256


@helper
def next_batch(lengths: I32, first: int) -> tuple[int, int]:
    """How many sequences run with sequence `first`, and how many lanes their history keeps.

    A long sequence runs only with others near its length, and keeps no history for idle lanes.
    Its vectors then overlap in memory, which is harmless when they are stored in rising order.
    """
    count = min(LANES, len(lengths) - first)
    if lengths[first] <= _LONG:
        return count, LANES
    while 2 * lengths[first + count - 1] < lengths[first]:
        count -= 1
    return count, count


@helper
def stride_of(entries: int, width: int) -> int:
    """The distance between two steps of a history with `entries` vectors of `width` lanes."""
    return entries * width + LANES


@helper
def history(lengths: I32, entries: int) -> F32:
    """Zeros enough for `entries` vectors at each step of any batch of these sequences."""
    size = first = 0
    while first < len(lengths):
        count, width = next_batch(lengths, first)
        size = max(size, (lengths[first] + 2) * stride_of(entries, width))
        first += count
    return scratch(size)


@helper
def _by_lane(values: I32 | F32, if_idle: int, tile: F32) -> Vector:
    """A vector of one value for each sequence of a batch."""
    for lane in range(LANES):
        tile[lane] = values[lane] if lane < len(values) else if_idle
    return load(tile, 0)


@helper
def _read_rows(rows: F32s, starts: I32, lengths: I32, position: int, tile: F32) -> None:
    """tile[column, lane] = rows[the lane's token at `position`, column]"""
    width = rows.shape[1]
    for chunk in range(0, width, LANES):
        for lane in range(len(starts)):
            token = starts[lane] + min(position, lengths[lane] - 1)
            prefetch(rows, (token + _ROWS_AHEAD) * width + chunk)
            store(tile, (chunk + lane) * LANES, load(rows, token * width + chunk))
        transpose(tile, chunk * LANES)


@helper
def _write_rows(rows: F32s, starts: I32, lengths: I32, position: int, tile: F32) -> None:
    """The reverse of `_read_rows`. It leaves the tile zero."""
    width = rows.shape[1]
    for chunk in range(0, width, LANES):
        transpose(tile, chunk * LANES)
        for lane in range(LANES):
            if lane < len(starts) and position < lengths[lane]:
                token = starts[lane] + position
                prefetch(rows, (token - _ROWS_AHEAD) * width + chunk)
                store(rows, token * width + chunk, load(tile, (chunk + lane) * LANES))
            store(tile, (chunk + lane) * LANES, splat(0.0))


@helper
def _over_edges(
    vectors: F32, base: int, stride: int, states: U32, factors: F32, edges: range
) -> Vector:
    """The sum over `edges` of each one's factor times the vector of the state at its other end."""
    even = odd = splat(0.0)  # Two sums, so that neither waits for the other.
    edge, stop = np.int64(edges.start), np.int64(edges.stop)
    while edge + 1 < stop:
        a, b = np.uint64(edge), np.uint64(edge + 1)
        even = fma(load(vectors, base + states[a] * stride), factors[a], even)
        odd = fma(load(vectors, base + states[b] * stride), factors[b], odd)
        edge += 2
    if edge < stop:
        a = np.uint64(edge)
        even = fma(load(vectors, base + states[a] * stride), factors[a], even)
    return even + odd


class Workspace(NamedTuple):
    """The memory of forward-backward, for one batch at a time."""

    alphas: F32
    """A history by state. Step 0 is the boundary, before the first token."""
    emits: F32
    """A history by column: emit = exp(emission - the token's greatest emission)."""
    steps: F32
    """A history of two entries: 1 / scale, and that greatest emission."""
    current: F32
    """By state: one step's alpha before scaling or, on the way back, its beta."""
    aheads: F32
    """By state, for the last `_RING` steps: see `step_back`."""
    tile: F32
    """Where rows by token are turned into vectors by lane, and back."""
    gain: F32
    """The greatest beta / scale so far: see `is_safe`."""
    out_factors: F32
    """The factors, in the order of `Wiring.out_edge`."""


@allocating_helper
def make_workspace(graph: Wiring, factors: F32, lengths: I32) -> Workspace:
    states, out_factors = len(graph.column), np.empty(len(factors), np.float32)
    for out, edge in enumerate(graph.out_edge):
        out_factors[out] = factors[edge]
    return Workspace(
        history(lengths, states),
        history(lengths, graph.column[-1] + 1),
        history(lengths, 2),
        scratch(states * LANES),
        scratch(states * _RING * LANES),
        scratch((states + LANES) * LANES),
        scratch(LANES),
        out_factors,
    )


@helper
def go_forward(
    graph: Wiring,
    factors: F32,
    emissions: F32s,
    starts: I32,
    lengths: I32,
    width: int,
    workspace: Workspace,
) -> Vector:
    """Fill the histories for one batch, ready for `step_back`. Return each lane's length.

    alpha[t, j] = emit[t, j] * sum_i alpha[t-1, i] * factor[i->j] / scale[t]

    `factor` is exp(transition), and `scale[t]` makes the alphas of a step sum to 1.
    """
    states, columns = len(graph.column), graph.column[-1]
    alphas, emits, steps, current, _, tile, gain, _ = workspace
    length = _by_lane(lengths, -1, tile)
    for state in range(states):
        store(alphas, state * width, splat(state == states - 1))
    for position in range(lengths[0] + 1):
        _read_rows(emissions, starts, lengths, position, tile)
        inside = if_less(position, length, 1.0, 0.0)
        alive = if_less(length, position, 0.0, 1.0)
        greatest = load(tile, 0)
        for column in range(1, columns):
            greatest = maximum(greatest, load(tile, column * LANES))
        for column in range(columns):
            store(tile, column * LANES, exp(load(tile, column * LANES) - greatest) * inside)
        store(tile, columns * LANES, alive - inside)
        here = position * stride_of(columns + 1, width)
        for column in range(columns + 1):
            store(emits, here + column * width, load(tile, column * LANES))

        before, scale = position * stride_of(states, width), splat(0.0)
        for state in range(states):
            incoming = range(graph.in_bounds[state], graph.in_bounds[state + 1])
            arriving = _over_edges(alphas, before, width, graph.source, factors, incoming)
            alpha = fma(arriving, load(tile, graph.column[state] * LANES), _FLOOR)
            store(current, state * LANES, alpha)
            scale = scale + alpha
        inverse, here = alive / scale, before + stride_of(states, width)
        for state in range(states):
            store(alphas, here + state * width, load(current, state * LANES) * inverse)
        store(steps, position * stride_of(2, width), inverse)
        store(steps, position * stride_of(2, width) + width, greatest * inside)
    for state in range(states):
        store(current, state * LANES, splat(0.0))
    store(gain, 0, splat(0.0))
    return length


@helper
def step_back(
    graph: Wiring, length: Vector, width: int, position: int, workspace: Workspace
) -> None:
    """Leave in `current` the beta of the token before `position`.

    ahead[t, j]  = emit[t, j] * beta[t, j] / scale[t]
    beta[t-1, i] = sum_j factor[i->j] * ahead[t, j]
    """
    states, boundary = len(graph.column), len(graph.column) - 1
    alphas, emits, steps, current, aheads, _, gains, out_factors = workspace
    here, turn = position * stride_of(graph.column[-1] + 1, width), position % _RING * states
    inverse = load(steps, position * stride_of(2, width)) * if_less(length, position, 0.0, 1.0)
    restarting, gain = load(current, boundary * LANES), load(gains, 0)
    store(current, boundary * LANES, if_less(position, length, restarting, 1.0))
    for state in range(states):
        beta = load(current, state * LANES) * inverse
        gain = maximum(beta, gain)
        emit = load(emits, here + graph.column[state] * width)
        store(aheads, (turn + state) * LANES, fma(beta, emit, _FLOOR))
    store(gains, 0, gain)
    for state in range(states):
        outgoing = range(graph.out_bounds[state], graph.out_bounds[state + 1])
        beta = _over_edges(aheads, turn * LANES, LANES, graph.out_target, out_factors, outgoing)
        store(current, state * LANES, beta + _FLOOR)

    # alpha . beta is 1, but over a long sequence roundings would carry it away.
    if position and position % _STEPS_BETWEEN_RESCALES == 0:
        whole, before = splat(0.0), position * stride_of(states, width)
        for state in range(boundary):
            whole = fma(load(alphas, before + state * width), load(current, state * LANES), whole)
        whole = if_less(position, length, whole, 1.0)
        for state in range(boundary):
            store(current, state * LANES, load(current, state * LANES) / whole)


@helper
def is_safe(workspace: Workspace, lane: int) -> bool:
    """Whether float32 could be trusted with a lane's sequence, once it has stepped back to 0.

    The danger is underflow: a path too faint for float32 now may be the best one later. So every
    product gets _FLOOR added, which can only overstate Z, and by no more than _FLOOR * beta /
    scale at each step. Where that gain stays under _SAFE_GAIN, the error is nothing.
    """
    return bool(workspace.gain[lane] < _SAFE_GAIN)


@helper
def _log_z(steps: F32, width: int, lane: int, length: int) -> float:
    """log Z = sum_t (log scale[t] + greatest emission[t]), with few calls of `log`."""
    total, product = 0.0, 1.0
    for position in range(length + 1):
        product *= steps[position * stride_of(2, width) + lane]
        total += steps[position * stride_of(2, width) + width + lane]
        if not 1e-200 < product < 1e200:
            total, product = total - math.log(product), 1.0
    return total - math.log(product)


@kernel
def forward_backward(
    graph: Wiring,
    factors: F32,
    emissions: F32s,
    all_starts: I32,
    all_lengths: I32,
    output_column: U32,
    marginals: F32s,
    forwards: F32s,
    edge_counts: F64,
) -> F64:
    """Each sequence's log Z, or NaN where float32 cannot be trusted with it.

    p(state j at t)     = alpha[t, j] * beta[t, j]
    p(edge i->j into t) = alpha[t-1, i] * factor[i->j] * ahead[t, j]

    `factors` are exp(transition), at most 1. Each state's marginal is added to its
    `output_column` of `marginals`. Unless they are empty, `forwards` gets alpha, and
    `edge_counts` gets each edge's expected uses added.
    """
    states, workspace = len(graph.column), make_workspace(graph, factors, all_lengths)
    alphas, _, steps, betas, aheads, tile, _, _ = workspace
    sums, edge_sums = scratch((states + LANES) * LANES), scratch(len(edge_counts) * LANES)
    log_z = np.empty(len(all_starts))

    first = unflushed = 0
    while first < len(all_starts):
        count, width = next_batch(all_lengths, first)
        starts, lengths = all_starts[first : first + count], all_lengths[first : first + count]
        length = go_forward(graph, factors, emissions, starts, lengths, width, workspace)
        stride = stride_of(states, width)
        for position in range(lengths[0], -1, -1):
            step_back(graph, length, width, position, workspace)
            before = position * stride
            if position:
                for state in range(states - 1):
                    alpha, out = load(alphas, before + state * width), output_column[state] * LANES
                    store(sums, out, fma(alpha, load(betas, state * LANES), load(sums, out)))
                    store(tile, state * LANES, alpha)
                _write_rows(marginals, starts, lengths, position - 1, sums)
                if len(forwards):
                    _write_rows(forwards, starts, lengths, position - 1, tile)
            if len(edge_counts) and position % _RING == 0:
                taken = min(lengths[0] + 1 - position, _RING)
                _add_edge_uses(graph, alphas[before:], width, aheads, taken, edge_sums)
                unflushed += _RING
                last = position == 0 and first + count == len(all_starts)
                if last or unflushed >= _STEPS_BETWEEN_FLUSHES:
                    _flush(graph, factors, edge_sums, edge_counts)
                    unflushed = 0
        for lane in range(count):
            value = _log_z(steps, width, lane, lengths[lane])
            log_z[first + lane] = value if is_safe(workspace, lane) else np.nan
        first += count
    return log_z


@helper
def _add_edge_uses(
    graph: Wiring, alphas: F32, width: int, aheads: F32, steps: int, edge_sums: F32
) -> None:
    """Add alpha[i] * ahead[j] to the sum of each edge i->j, for up to four steps at once.
    A large graph's sums outgrow the fastest cache, so they are visited seldom."""
    turn, stride = len(graph.column) * LANES, stride_of(len(graph.column), width)
    for state in range(len(graph.column)):
        place, nothing = state * width, splat(0.0)
        a = load(alphas, place)
        b = load(alphas, place + stride) if steps > 1 else nothing
        c = load(alphas, place + 2 * stride) if steps > 2 else nothing
        d = load(alphas, place + 3 * stride) if steps > 3 else nothing
        for out in range(graph.out_bounds[state], graph.out_bounds[state + 1]):
            ring = graph.out_target[out] * LANES
            uses = fma(a, load(aheads, ring), load(edge_sums, out * LANES))
            uses = fma(b, load(aheads, ring + turn), uses)
            uses = fma(c, load(aheads, ring + 2 * turn), uses)
            store(edge_sums, out * LANES, fma(d, load(aheads, ring + 3 * turn), uses))


@helper
def _flush(graph: Wiring, factors: F32, edge_sums: F32, edge_counts: F64) -> None:
    """Move the edges' sums to float64, before they grow enough for float32 to round them."""
    for out in range(len(edge_counts)):
        total = add_lanes(load(edge_sums, out * LANES))
        edge_counts[graph.out_edge[out]] += total * factors[graph.out_edge[out]]
        store(edge_sums, out * LANES, splat(0.0))


@kernel
def viterbi(
    graph: Wiring, transitions: F32, emissions: F32s, all_starts: I32, all_lengths: I32
) -> I32:
    """Each token's state on the best path.

        best[t, j] = emissions[t, j] + max_i (best[t-1, i] + transitions[i->j])

    Each step subtracts its maximum, so that float32 keeps its precision on a long sequence. There
    are no back pointers: finding the one edge again on the way back is cheaper than storing all.
    """
    states = len(graph.column)
    boundary = states - 1
    bests = history(all_lengths, states)
    tile, current = scratch((states + LANES) * LANES), scratch(states * LANES)
    path = np.empty(len(emissions), np.int32)

    first = 0
    while first < len(all_starts):
        count, width = next_batch(all_lengths, first)
        starts, lengths = all_starts[first : first + count], all_lengths[first : first + count]
        stride = stride_of(states, width)
        for state in range(states):
            store(bests, state * width, splat(0.0 if state == boundary else -np.inf))
        for position in range(lengths[0]):
            _read_rows(emissions, starts, lengths, position, tile)
            before, greatest = position * stride, splat(-np.inf)
            for state in range(boundary):
                best = splat(-np.inf)
                for edge in range(graph.in_bounds[state], graph.in_bounds[state + 1]):
                    arriving = load(bests, before + graph.source[edge] * width) + transitions[edge]
                    best = maximum(arriving, best)
                best = best + load(tile, graph.column[state] * LANES)
                store(current, state * LANES, best)
                greatest = maximum(best, greatest)
            store(current, boundary * LANES, splat(-np.inf))
            for state in range(states):
                best = load(current, state * LANES) - greatest
                store(bests, before + stride + state * width, best)

        for lane in range(count):
            state = boundary
            for position in range(lengths[lane], 0, -1):
                edges = range(graph.in_bounds[state], graph.in_bounds[state + 1])
                top, state = np.float32(-np.inf), 0
                for edge in edges:
                    source = graph.source[edge]
                    value = bests[position * stride + source * width + lane] + transitions[edge]
                    if value > top:
                        top, state = value, source
                path[starts[lane] + position - 1] = state
        first += count
    return path
