"""Forward-backward and Viterbi on any state graph, sixteen sequences at a time.

Sequences arrive longest first and run side by side, one to a lane. Histories are laid out
[position, state, lane], so each edge is one vector operation however sparse the graph is. No
operation mixes lanes, so a sequence's result does not depend on its company.

A sequence of n tokens has n + 1 steps: the last, at `position == length`, enters the boundary
state. That turns start and end weights into ordinary edges.
"""

import math

import numpy as np

from picrf._engine.graph import Wiring
from picrf._engine.vectors import (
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
from picrf._jit import F32, F64, I32, U32, F32s, helper, kernel

_FLOOR = 1e-30
_SAFE_GAIN = 1e17
_LONG = 256
_ROWS_AHEAD = 2  # The CPU does not foresee sixteen streams of rows.
_RING = 4  # The steps whose `ahead` is kept, as `_add_pairs` takes them.
_STEPS_BETWEEN_FLUSHES = 256
_STEPS_BETWEEN_RESCALES = 256


@helper
def _next_batch(lengths: I32, first: int) -> tuple[int, int]:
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
def _history(lengths: I32, entries: int) -> F32:
    """Room for `entries` vectors at each step of any batch."""
    size = first = 0
    while first < len(lengths):
        count, width = _next_batch(lengths, first)
        size = max(size, (lengths[first] + 2) * (entries * width + LANES))
        first += count
    return scratch(size)


@helper
def _lengths_by_lane(lengths: I32, room: F32) -> Vector:
    for lane in range(LANES):
        room[lane] = lengths[lane] if lane < len(lengths) else -1
    return load(room, 0)


@helper
def _read_rows(rows: F32s, starts: I32, lengths: I32, position: int, tile: F32) -> None:
    """tile[column, lane] = the row of each lane's token."""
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
def _mixed(vectors: F32, base: int, stride: int, states: U32, factors: F32, edges: range) -> Vector:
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


@kernel
def forward_backward(
    graph: Wiring,
    factors: F32,
    scores: F32s,
    all_starts: I32,
    all_lengths: I32,
    output_column: U32,
    marginals: F32s,
    forwards: F32s,
    edge_counts: F64,
) -> F64:
    """Each sequence's log Z, or NaN where float32 cannot be trusted with it.

        alpha[t, j]  = emit[t, j] * sum_i alpha[t-1, i] * factor[i->j] / scale[t]
        ahead[t, j]  = emit[t, j] * beta[t, j] / scale[t]
        beta[t-1, i] = sum_j factor[i->j] * ahead[t, j]

    `factors` are exp(edge score), at most 1. Each state's marginal is added to its
    `output_column` of `marginals`. Unless they are empty, `forwards` gets alpha and
    `edge_counts` gets each edge's expected count added.

    The danger is underflow: a path too faint for float32 now may be the best one later. So every
    product gets _FLOOR added, which can only overstate Z, and by no more than _FLOOR * beta /
    scale at each step. Where that gain stays under _SAFE_GAIN, the error is nothing.
    """
    states, columns = len(graph.column), graph.column[-1]
    boundary = states - 1
    alphas, emits = _history(all_lengths, states), _history(all_lengths, columns + 1)
    steps = _history(all_lengths, 2)  # Each step's 1 / scale, and its greatest score.
    tile, sums = scratch((states + LANES) * LANES), scratch((states + LANES) * LANES)
    current, aheads = scratch(states * LANES), scratch(states * _RING * LANES)
    pair_sums, room = scratch(len(edge_counts) * LANES), scratch(LANES)
    log_z, out_factors = np.empty(len(all_starts)), np.empty(len(factors), np.float32)
    for out, edge in enumerate(graph.out_edge):
        out_factors[out] = factors[edge]

    first = unflushed = 0
    while first < len(all_starts):
        count, width = _next_batch(all_lengths, first)
        starts, lengths = all_starts[first : first + count], all_lengths[first : first + count]
        length = _lengths_by_lane(lengths, room)
        alpha_stride, emit_stride = states * width + LANES, (columns + 1) * width + LANES
        step_stride = 2 * width + LANES

        for state in range(states):
            store(alphas, state * width, splat(state == boundary))
        for position in range(lengths[0] + 1):
            _read_rows(scores, starts, lengths, position, tile)
            inside = if_less(position, length, 1.0, 0.0)
            alive = if_less(length, position, 0.0, 1.0)
            greatest = load(tile, 0)
            for column in range(1, columns):
                greatest = maximum(greatest, load(tile, column * LANES))
            for column in range(columns):
                store(tile, column * LANES, exp(load(tile, column * LANES) - greatest) * inside)
            store(tile, columns * LANES, alive - inside)
            for column in range(columns + 1):
                store(emits, position * emit_stride + column * width, load(tile, column * LANES))

            before, scale = position * alpha_stride, splat(0.0)
            for state in range(states):
                incoming = range(graph.in_bounds[state], graph.in_bounds[state + 1])
                arriving = _mixed(alphas, before, width, graph.source, factors, incoming)
                alpha = fma(arriving, load(tile, graph.column[state] * LANES), _FLOOR)
                store(current, state * LANES, alpha)
                scale = scale + alpha
            inverse = alive / scale
            for state in range(states):
                alpha = load(current, state * LANES) * inverse
                store(alphas, before + alpha_stride + state * width, alpha)
            store(steps, position * step_stride, inverse)
            store(steps, position * step_stride + width, greatest * inside)

        gain = splat(0.0)
        for state in range(states):
            store(current, state * LANES, splat(0.0))
        for position in range(lengths[0], -1, -1):
            before, turn = position * alpha_stride, position % _RING * states * LANES
            alive = if_less(length, position, 0.0, 1.0)
            inverse = load(steps, position * step_stride) * alive
            restarting = load(current, boundary * LANES)
            store(current, boundary * LANES, if_less(position, length, restarting, 1.0))
            for state in range(states):
                beta = load(current, state * LANES) * inverse
                gain = maximum(beta, gain)
                emit = load(emits, position * emit_stride + graph.column[state] * width)
                store(aheads, turn + state * LANES, fma(beta, emit, _FLOOR))
            for state in range(states):
                alpha = load(alphas, before + state * width)
                outgoing = range(graph.out_bounds[state], graph.out_bounds[state + 1])
                beta = _mixed(aheads, turn, LANES, graph.out_target, out_factors, outgoing)
                beta = beta + _FLOOR
                store(current, state * LANES, beta)
                if state < boundary:
                    slot = output_column[state] * LANES
                    store(sums, slot, fma(alpha, beta, load(sums, slot)))
                    store(tile, state * LANES, alpha)
            if position:
                _write_rows(marginals, starts, lengths, position - 1, sums)
                if len(forwards):
                    _write_rows(forwards, starts, lengths, position - 1, tile)
            else:
                sums[:] = 0

            # alpha . beta is 1, but over a long sequence roundings would carry it away.
            if position and position % _STEPS_BETWEEN_RESCALES == 0:
                whole = splat(0.0)
                for state in range(boundary):
                    alpha = load(alphas, before + state * width)
                    whole = fma(alpha, load(current, state * LANES), whole)
                whole = if_less(position, length, whole, 1.0)
                for state in range(boundary):
                    store(current, state * LANES, load(current, state * LANES) / whole)

            if len(edge_counts) and turn == 0:
                taken = min(lengths[0] + 1 - position, _RING)
                _add_pairs(graph, alphas[before:], alpha_stride, width, aheads, taken, pair_sums)
                unflushed += _RING
                last = position == 0 and first + count == len(all_starts)
                if last or unflushed >= _STEPS_BETWEEN_FLUSHES:
                    _flush(graph, factors, pair_sums, edge_counts)
                    unflushed = 0

        store(room, 0, gain)
        for lane in range(count):
            total, product = 0.0, 1.0
            for position in range(lengths[lane] + 1):
                product *= steps[position * step_stride + lane]
                total += steps[position * step_stride + width + lane]
                if not 1e-200 < product < 1e200:
                    total, product = total - math.log(product), 1.0
            safe = room[lane] < _SAFE_GAIN
            log_z[first + lane] = total - math.log(product) if safe else np.nan
        first += count
    return log_z


@helper
def _add_pairs(
    graph: Wiring, alphas: F32, stride: int, width: int, aheads: F32, steps: int, pair_sums: F32
) -> None:
    """Add alpha[i] * ahead[j] to the sum of each edge i->j, for up to four steps at once. A large
    graph's sums outgrow the fastest cache, so they are visited seldom."""
    turn = len(graph.column) * LANES
    for state in range(len(graph.column)):
        place, nothing = state * width, splat(0.0)
        a = load(alphas, place)
        b = load(alphas, place + stride) if steps > 1 else nothing
        c = load(alphas, place + 2 * stride) if steps > 2 else nothing
        d = load(alphas, place + 3 * stride) if steps > 3 else nothing
        for out in range(graph.out_bounds[state], graph.out_bounds[state + 1]):
            ring = graph.out_target[out] * LANES
            pairs = fma(a, load(aheads, ring), load(pair_sums, out * LANES))
            pairs = fma(b, load(aheads, ring + turn), pairs)
            pairs = fma(c, load(aheads, ring + 2 * turn), pairs)
            store(pair_sums, out * LANES, fma(d, load(aheads, ring + 3 * turn), pairs))


@helper
def _flush(graph: Wiring, factors: F32, pair_sums: F32, edge_counts: F64) -> None:
    """Move the edges' sums to float64, before they grow enough for float32 to round them."""
    for out in range(len(edge_counts)):
        total = add_lanes(load(pair_sums, out * LANES))
        edge_counts[graph.out_edge[out]] += total * factors[graph.out_edge[out]]
        store(pair_sums, out * LANES, splat(0.0))


@kernel
def viterbi(
    graph: Wiring, edge_scores: F32, scores: F32s, all_starts: I32, all_lengths: I32
) -> I32:
    """Each token's state on the best path.

        best[t, j] = score[t, j] + max_i (best[t-1, i] + edge_score[i->j])

    Each step subtracts its maximum, so that float32 keeps its precision on a long sequence. There
    are no back pointers: finding the one edge again on the way back is cheaper than storing all.
    """
    states = len(graph.column)
    boundary = states - 1
    bests = _history(all_lengths, states)
    tile, current = scratch((states + LANES) * LANES), scratch(states * LANES)
    path = np.empty(len(scores), np.int32)

    first = 0
    while first < len(all_starts):
        count, width = _next_batch(all_lengths, first)
        starts, lengths = all_starts[first : first + count], all_lengths[first : first + count]
        stride = states * width + LANES
        for state in range(states):
            store(bests, state * width, splat(0.0 if state == boundary else -np.inf))
        for position in range(lengths[0]):
            _read_rows(scores, starts, lengths, position, tile)
            before, greatest = position * stride, splat(-np.inf)
            for state in range(boundary):
                best = splat(-np.inf)
                for edge in range(graph.in_bounds[state], graph.in_bounds[state + 1]):
                    arriving = load(bests, before + graph.source[edge] * width) + edge_scores[edge]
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
                    value = bests[position * stride + source * width + lane] + edge_scores[edge]
                    if value > top:
                        top, state = value, source
                path[starts[lane] + position - 1] = state
        first += count
    return path
