"""A corpus made ready for the engine, whole or in folds."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picrf._crf.arranging import arranged
from picrf._crf.design import Design
from picrf._crf.graph import Graph
from picrf._crf.layout import lay_out
from picrf._crf.tags import OUTSIDE, Scheme
from picrf._crf.training import Learned, learn
from picrf._features.collecting import collect
from picrf._features.extraction import Extractor
from picrf._features.lookup import FeatureWeights
from picrf._features.names import Names
from picrf._optimize.lbfgs import Settings
from picrf._options import Options
from picrf._progress import progress
from picrf._runtime.jit import U64, F32s
from picrf._runtime.matrices import Matrix, one_hot
from picrf._stages.gold import Gold
from picrf._text.tokens import Tokens

_LARGE = 200_000
"""Of tokens. A larger corpus can spare the rare word pairs that lie outside entities."""


@dataclass(frozen=True)
class Problem:
    scheme: Scheme
    graph: Graph
    gold: Gold
    design: Design
    names: Names
    text_of: NDArray[np.unsignedinteger]
    """By token: the number of its note's text. Identical notes share one."""

    @classmethod
    def of(
        cls,
        scheme: Scheme,
        graph: Graph,
        extractor: Extractor,
        tokens: Tokens,
        gold: Gold,
        vectors: F32s | None,
        options: Options,
    ) -> "Problem":
        tags = scheme.encode(gold.spans, len(tokens))
        inside = tags != scheme.tags.index(OUTSIDE)
        found = collect(extractor, tokens, inside if len(tokens) > _LARGE else None)
        design = Design(
            tokens.sequence_bounds, tags, found.direct, found.uses, found.bundles, vectors
        )
        numbers: dict[str, int] = {}
        texts = [
            numbers.setdefault(getattr(note, "text", ""), len(numbers)) for note in tokens.notes
        ]
        text_of = np.array(texts, np.min_scalar_type(len(texts))).repeat(
            np.diff(tokens.note_bounds)
        )
        return cls(scheme, graph, gold, design, found.names, text_of)

    def arranged(self) -> "Problem":
        """The same problem, made quick to train on."""
        return replace(self, design=arranged(self.design, lay_out(self.graph, self.design).slots))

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

        def common(pairs: Matrix) -> Matrix:
            return pairs.multiply(self._document_counts()[:, None] >= options.min_documents)

        keep = common if options.min_documents > 1 else None
        layout = lay_out(self.graph, design, backoff=bool(options.backoff), keep_pairs=keep)
        with progress("Training") as update:
            return learn(
                self.graph,
                design,
                layout,
                settings,
                threads,
                lambda iteration, loss: update(
                    iteration, f"iteration {iteration}, loss {loss:.1f}"
                ),
            )

    def in_use(self, learned: Learned, seeds: U64) -> tuple[FeatureWeights, Names]:
        """The attributes that got a weight."""
        used = np.flatnonzero(np.diff(learned.feature_weights.indptr))
        weights = learned.feature_weights[used]
        bounds, columns = weights.indptr.astype(np.int32), weights.indices.astype(np.int32)
        names = self.names.only(used)
        return FeatureWeights(names.keys(seeds), bounds, columns, weights.data), names

    def _document_counts(self) -> NDArray[Any]:
        by_text = one_hot(self.text_of, self.text_of.max() + 1).T.tocsr()
        design = self.design
        seen = by_text @ design.direct + (by_text @ design.uses) @ design.bundles
        return np.bincount(seen.indices, minlength=seen.shape[1])
