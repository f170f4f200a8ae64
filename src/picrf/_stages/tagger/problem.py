"""A corpus as the optimiser's problem, which is solved whole or in folds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picrf._crf.arranging import arranged
from picrf._crf.design import Design
from picrf._crf.graph import Graph
from picrf._crf.layout import lay_out
from picrf._crf.tags import OUTSIDE, Scheme
from picrf._crf.training import Learned, learn
from picrf._crf.weights import FeatureWeights, Weights
from picrf._features.collecting import collect
from picrf._features.extraction import Extractor
from picrf._features.names import Names
from picrf._optimize.lbfgs import Settings
from picrf._options import Options
from picrf._progress import progress
from picrf._runtime.jit import U64, F32s
from picrf._runtime.matrices import Matrix
from picrf._stages.tagger.corpus import Corpus

_LARGE = 200_000
"""Of tokens. A larger corpus can spare the rare conjunctions that lie outside entities."""


@dataclass(frozen=True)
class Problem:
    corpus: Corpus
    scheme: Scheme
    graph: Graph
    design: Design
    keys: U64
    names: Names
    """Of the design's features."""

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        scheme: Scheme,
        graph: Graph,
        extractor: Extractor,
        vectors: F32s | None,
    ) -> Self:
        tokens = corpus.tokens
        tags = scheme.encode(corpus.gold.spans, len(tokens))
        inside = tags != scheme.tags.index(OUTSIDE)
        found = collect(extractor, tokens, inside if len(tokens) > _LARGE else None)
        design = Design(
            tokens.sequence_bounds, tags, found.direct, found.uses, found.bundles, vectors
        )
        design = arranged(design, lay_out(graph, design).slots)
        return cls(corpus, scheme, graph, design, found.keys, found.names)

    def learn(
        self,
        options: Options,
        threads: int,
        among: NDArray[np.bool_] | None = None,
        delta: float = Settings.delta,
    ) -> Learned:
        """Train on all the tokens, or on those chosen."""
        design = self.design if among is None else self.design.only(among)
        assert options.c2 is not None
        settings = Settings(options.c1, options.c2, options.max_iterations, delta=delta)
        keep = self._without_rare_features if options.min_documents > 1 else None
        layout = lay_out(self.graph, design, backoff=bool(options.backoff), keep_pairs=keep)
        with progress("Training") as update:

            def report(iteration: int, loss: float) -> None:
                update(iteration, f"iteration {iteration}, loss {loss:.1f}")

            return learn(self.graph, design, layout, settings, threads, report)

    def weighted(self, learned: Learned) -> tuple[U64, Names, Weights]:
        """The keys, names and weights of the features that got a weight."""
        used = np.flatnonzero(np.diff(learned.feature_weights.indptr))
        rows = learned.feature_weights[used]
        features = FeatureWeights(
            rows.indptr.astype(np.int32), rows.indices.astype(np.int32), rows.data
        )
        weights = Weights(self.graph, features, learned.transitions)
        return self.keys[used], self.names.only(used), weights

    def _without_rare_features(self, pairs: Matrix) -> Matrix:
        return pairs.multiply(self._is_common[:, None])

    @cached_property
    def _is_common(self) -> NDArray[np.bool_]:
        rule, design = self.corpus.min_documents, self.design
        bundled = rule.by_document(design.uses) @ design.bundles
        return rule.allows_features(rule.by_document(design.direct) + bundled)
