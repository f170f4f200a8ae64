"""The four CRFs as their definitions read, in float64. It imports nothing from picrf.

A tag is a string such as `B-test`. A state is (tag, what it remembers), and `None` stands for
both the start and the end of a sequence. An entity is (first token, last token, type).
"""

from collections import defaultdict
from functools import cache
from itertools import groupby, pairwise, product

import numpy as np

LETTERS = {"io": "I", "iob2": "BI", "bioes": "BIES"}


def all_tags(scheme, types):
    return ["O", *(f"{letter}-{kind}" for kind in types for letter in LETTERS[scheme])]


def spell(scheme, entities, length):
    tags = ["O"] * length
    for first, last, kind in entities:
        letters = "I" * (last - first + 1)
        if scheme == "iob2":
            letters = "B" + letters[1:]
        if scheme == "bioes":
            letters = "S" if first == last else "B" + letters[2:] + "E"
        tags[first : last + 1] = [f"{letter}-{kind}" for letter in letters]
    return tuple(tags)


def entities_of(tags):
    entities = []
    for place, tag in enumerate(tags):
        if tag[0] in "IE" and entities and entities[-1][1:] == (place - 1, tag[2:]):
            entities[-1] = (entities[-1][0], place, tag[2:])
        elif tag != "O":
            entities.append((place, place, tag[2:]))
    return entities


@cache
def tag_sequences(scheme, types, length):
    """The legal ones: those that spell some entities."""
    everything = product(all_tags(scheme, types), repeat=length)
    return [tags for tags in everything if spell(scheme, entities_of(tags), length) == tags]


def states_of(model_type, tags):
    if model_type == "first-order":
        return [(tag, None) for tag in tags]
    if model_type == "second-order":
        return list(zip(tags, [None, *tags], strict=False))
    states, precursor = [], None
    for tag, run in groupby(tags):
        states += [(tag, precursor if tag == "O" else None) for _ in run]
        precursor = tag[2:]
    return states


def columns_of(model_type, tags):
    """Whose emission each token gets: its tag's, or without sharing its state's."""
    return states_of(model_type, tags) if model_type == "precursor-unshared" else tags


def edges_of(model_type, tags):
    return list(pairwise([None, *states_of(model_type, tags), None]))


@cache
def all_edges(model_type, scheme, types):
    """An edge depends on three tags at most, so five tokens are enough to meet each."""
    sequences = (tags for n in range(1, 6) for tags in tag_sequences(scheme, types, n))
    return list(dict.fromkeys(edge for tags in sequences for edge in edges_of(model_type, tags)))


def all_columns(model_type, scheme, types):
    if model_type == "precursor-unshared":
        return list(dict.fromkeys(to for _, to in all_edges(model_type, scheme, types) if to))
    return all_tags(scheme, types)


class Crf:
    """`transitions` is by edge, and each question takes `emissions[token, place in columns]`."""

    def __init__(self, model_type, scheme, types, transitions):
        self.model_type, self.scheme, self.types = model_type, scheme, types
        self.columns, self.transitions = all_columns(model_type, scheme, types), transitions
        self.states = list(dict.fromkeys(state for _, state in transitions if state))

    def score(self, tags, emissions):
        columns = map(self.columns.index, columns_of(self.model_type, tags))
        emitted = sum(float(emissions[t, column]) for t, column in enumerate(columns))
        return emitted + sum(self.transitions[edge] for edge in edges_of(self.model_type, tags))


class Enumeration:
    """Every tag sequence of a few tokens, with its probability."""

    def __init__(self, crf, emissions):
        sequences = tag_sequences(crf.scheme, crf.types, len(emissions))
        totals = np.array([crf.score(tags, emissions) for tags in sequences])
        self.log_z = np.logaddexp.reduce(totals)
        self.ranking = [(sequences[n], totals[n]) for n in np.argsort(-totals)]
        self.marginals = np.zeros((len(emissions), len(crf.states)))
        self.edge_counts, self.spans = defaultdict(float), defaultdict(float)
        for tags, total in self.ranking:
            probability = np.exp(total - self.log_z)
            for token, state in enumerate(states_of(crf.model_type, tags)):
                self.marginals[token, crf.states.index(state)] += probability
            for edge in edges_of(crf.model_type, tags):
                self.edge_counts[edge] += probability
            for entity in entities_of(tags):
                self.spans[entity] += probability


class Recursion:
    """The textbook recursions in log space, for sequences too long to enumerate."""

    def __init__(self, crf, emissions):
        self.crf, number = crf, {state: n for n, state in enumerate([*crf.states, None])}
        square = np.full((len(number), len(number)), -np.inf)
        for (source, target), score in crf.transitions.items():
            square[number[source], number[target]] = score
        self.start, self.moves, self.end = square[-1, :-1], square[:-1, :-1], square[:-1, -1]
        names = [state if state in crf.columns else state[0] for state in crf.states]
        self.emit = emissions.astype(float)[:, [crf.columns.index(name) for name in names]]
        self.alpha, self.beta = np.empty_like(self.emit), np.empty_like(self.emit)
        self.alpha[0], self.beta[-1] = self.start + self.emit[0], self.end
        best = self.alpha[0]
        for t in range(1, len(emissions)):
            self.alpha[t] = self._onward(self.alpha[t - 1]) + self.emit[t]
            ahead = self.emit[-t] + self.beta[-t]
            self.beta[-t - 1] = np.logaddexp.reduce(self.moves + ahead, axis=1)
            best = (best[:, None] + self.moves).max(axis=0) + self.emit[t]
        self.best_score = (best + self.end).max()
        self.log_z = np.logaddexp.reduce(self.alpha[-1] + self.end)
        self.marginals = np.exp(self.alpha + self.beta - self.log_z)

    def _onward(self, alpha):
        return np.logaddexp.reduce(alpha[:, None] + self.moves)

    def edge_count(self, source, target):
        states = self.crf.states
        if source is None:
            return self.marginals[0, states.index(target)]
        if target is None:
            return self.marginals[-1, states.index(source)]
        i, j = states.index(source), states.index(target)
        through = self.alpha[:-1, i] + self.moves[i, j] + self.emit[1:, j] + self.beta[1:, j]
        return np.exp(through - self.log_z).sum()

    def span(self, first, last, kind):
        """The share of the paths that spell the entity, and not a longer one."""
        spelled = spell(self.crf.scheme, [(0, last - first, kind)], last - first + 1)
        tags = np.array([tag for tag, _ in self.crf.states])
        allowed = {first + n: tags == tag for n, tag in enumerate(spelled)}
        if first > 0 and self.crf.scheme == "io":
            allowed[first - 1] = tags != f"I-{kind}"
        if last + 1 < len(self.emit):
            allowed[last + 1] = tags != f"I-{kind}"
        low, high = min(allowed), max(allowed)
        alpha = np.where(allowed[low], self.alpha[low], -np.inf)
        for t in range(low + 1, high + 1):
            alpha = np.where(allowed[t], self._onward(alpha) + self.emit[t], -np.inf)
        return np.exp(np.logaddexp.reduce(alpha + self.beta[high]) - self.log_z)


@cache
def _paths(model_type, scheme, types, length):
    columns, edges = all_columns(model_type, scheme, types), all_edges(model_type, scheme, types)
    sequences = tag_sequences(scheme, types, length)
    return (
        np.array([[columns.index(c) for c in columns_of(model_type, s)] for s in sequences]),
        np.array([[edges.index(e) for e in edges_of(model_type, s)] for s in sequences]),
    )


def loss(crf, examples):
    """-sum log p(tags | emissions) by enumeration. Examples are (tags, emissions)."""
    shape = crf.model_type, crf.scheme, crf.types
    transitions, total = np.array([crf.transitions[edge] for edge in all_edges(*shape)]), 0.0
    for gold, emissions in examples:
        columns, edges = _paths(*shape, len(gold))
        totals = emissions[np.arange(len(gold)), columns].sum(axis=1) + transitions[edges].sum(
            axis=1
        )
        total += np.logaddexp.reduce(totals) - crf.score(gold, emissions)
    return total
