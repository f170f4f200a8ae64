"""A corpus as the optimiser's problem, which is solved whole or without one fold."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from picrf._crf.arranging import arranged
from picrf._crf.batches import Batches
from picrf._crf.design import Design
from picrf._crf.graph import Graph
from picrf._crf.layout import lay_out
from picrf._crf.stochastic import STEADY, Pace, descend
from picrf._crf.tags import OUTSIDE, Scheme
from picrf._crf.training import Learned, learn
from picrf._features.collecting import collect
from picrf._features.extraction import Extractor
from picrf._features.names import Names
from picrf._optimize.lbfgs import Settings
from picrf._options import Options
from picrf._progress import progress
from picrf._runtime.jit import U64, F32s, I32s
from picrf._runtime.matrices import Matrix
from picrf._stages.tagger.corpus import Corpus, Mask
from picrf._stages.tagger.rare_words import harmless_features

SMALLEST_WEIGHT = 0.03
"""Smaller ones are half of a model, and nothing of its accuracy."""
_LARGE = 200_000
"""Of tokens. A larger corpus can spare the rare conjunctions that lie outside entities."""
_FREQUENT = 10
_PASSES, _FOLD_PASSES, _FOLD_DELTA = 4, 2, 0.02
"""A model without a fold only shows how the final one will err, so either optimiser stops early."""


class Features(NamedTuple):
    """What makes a design's features, and what tagging and people know each by."""

    extractor: Extractor
    keys: U64
    names: Names


@dataclass(frozen=True)
class Problem:
    corpus: Corpus
    scheme: Scheme
    graph: Graph
    design: Design
    features: Features
    usable: Mask
    """The tokens to train on, but for a fold that is held out."""
    labelled: Callable[[int | None], Design] | None = None
    """Given the fold that is held out: the design with a teacher's labels, if there is one."""

    @classmethod
    def of(cls, corpus: Corpus, scheme: Scheme, graph: Graph, extractor: Extractor) -> Self:
        tokens = corpus.tokens
        tags = scheme.encode(corpus.spans, len(tokens))
        inside = tags != scheme.tags.index(OUTSIDE)
        found = collect(extractor, tokens, inside if len(tokens) > _LARGE else None)
        design = Design(tokens.sequence_bounds, tags, found.direct, found.uses, found.bundles)
        features = Features(extractor, found.keys, found.names)
        return cls(corpus, scheme, graph, design, features, ~corpus.unlabelled)

    def for_lbfgs(self) -> Self:
        """The same problem, arranged for many passes over the whole design."""
        return replace(self, design=arranged(self.design, lay_out(self.graph, self.design).pairs))

    def with_vectors(self, vectors: F32s | None) -> Self:
        return replace(self, design=replace(self.design, vectors=vectors))

    def mentions(self, without: int | None) -> tuple[I32s, Mask]:
        """The entities that a lexicon may count, and among which tokens. Variants would count
        their notes twice."""
        corpus = self.corpus
        among = corpus.annotated & (corpus.fold_of != without)
        if not self.labelled:
            return corpus.exact, among
        spans = self.scheme.decode(self.labelled(without).tags, self.design.bounds)
        taught = spans[corpus.unlabelled[spans[:, 0]]].astype(np.int32)
        return np.vstack([corpus.exact, taught]), among | corpus.unlabelled

    def learn(
        self, options: Options, threads: int, without: int | None = None, pace: Pace = STEADY
    ) -> Learned:
        """Train on all the folds, or on all but one."""
        design = self.labelled(without) if self.labelled else self.design
        design = design.only(self.usable & (self.corpus.fold_of != without))
        keep = partial(self._weighted_pairs, with_unseen=not options.converge)
        layout = lay_out(self.graph, design, backoff=bool(options.backoff), keep_pairs=keep)
        assert options.c2 is not None
        if not options.converge:
            batches = Batches.joined([some for fold, some in self.batches if fold != without])
            passes = _PASSES if without is None else _FOLD_PASSES
            return descend(
                self.graph, design, layout, batches, options.c2, passes, pace, SMALLEST_WEIGHT
            )
        settings = Settings(options.c1, options.c2, options.max_iterations)
        if without is not None:
            settings = replace(settings, delta=_FOLD_DELTA)
        with progress("Training") as update:

            def report(iteration: int, loss: float) -> None:
                update(iteration, f"iteration {iteration}, loss {loss:.1f}")

            return learn(self.graph, design, layout, settings, threads, report)

    @cached_property
    def batches(self) -> list[tuple[int, Batches]]:
        """Each fold's, so that the trainings can share them."""
        fold_of = self.corpus.fold_of
        folds = np.unique(fold_of[self.design.bounds[:-1]]).tolist()
        return [(fold, Batches.of(self.design, self.usable & (fold_of == fold))) for fold in folds]

    def _weighted_pairs(self, counts: Matrix, with_unseen: bool) -> Matrix:
        """The (feature, column) pairs that get a weight, given how often each was seen. A frequent
        feature can also speak against the tags that it was never seen with."""
        if not self._may_be_kept.all():
            counts = counts.multiply(self._may_be_kept[:, None]).tocsr()
        if not with_unseen:
            return counts
        columns = counts.shape[1]
        is_frequent = sparse.csr_array(counts.sum(axis=1)[:, None] >= max(columns / 2, _FREQUENT))
        return counts.astype(bool) + is_frequent @ sparse.csr_array(np.ones((1, columns), bool))

    @cached_property
    def _may_be_kept(self) -> NDArray[np.bool_]:
        """By feature. One that only variants have could be a whole sentence without its spaces."""
        corpus, design, rule = self.corpus, self.design, self.corpus.min_documents
        kept = design.totals(corpus.tokens.note_of < corpus.originals) > 0
        if rule.given:
            return kept & rule.allows_design(design)
        tags = (self.labelled(None) if self.labelled else design).tags
        inside, (extractor, _, names) = tags != self.scheme.tags.index(OUTSIDE), self.features
        is_shared = rule.shared_features(design)
        return kept & harmless_features(design, inside, extractor.templates, names, is_shared)
