"""Model files of earlier formats, rewritten in memory as today's."""

import numpy as np

from picrf._runtime.container import Arrays, prefixed, under
from picrf._stages.stage import Header

_FORMAT_1_NAMES = {
    "edge_scores": "tagger.edge_scores",
    "matrix": "tagger.encoder_weights",
    "features.keys": "tagger.keys",
    "features.bounds": "tagger.bounds",
    "features.columns": "tagger.columns",
    "features.scores": "tagger.weights",
    "rescorer.phrase_keys": "reranker.lexicon_keys",
    "rescorer.phrase_counts": "reranker.lexicon_counts",
    "rescorer.biases": "reranker.biases",
    "rescorer.fact_weights": "reranker.dense_weights",
    "rescorer.word_keys": "reranker.sparse_keys",
    "rescorer.word_weights": "reranker.sparse_weights",
}
_NO_CEILING = 1e9


def from_format_1(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    """Format 1 had no list of stages: a tagger, perhaps a `rescorer`, and perhaps `attributes`."""
    moved = {_FORMAT_1_NAMES.get(name, f"tagger.{name}"): array for name, array in arrays.items()}
    tagger: Header = {
        key: header[key] for key in ("types", "templates", "encoder") if key in header
    }
    stages: list[Header] = [{"name": "tagger", "version": 1, "candidate_threshold": None, **tagger}]
    if "rescorer" in header:
        old = header["rescorer"]
        stages[0]["candidate_threshold"] = old["least"]
        stages.append(
            {"name": "reranker", "version": old["version"], "decision_threshold": old["enough"]}
        )
        moved["reranker.ceilings"] = np.full_like(moved["reranker.dense_weights"], _NO_CEILING)
    if "attributes" in header:
        stages.append({"name": "attributes", "types": header["types"], **header["attributes"]})
        moved |= prefixed("attributes", under("attributes", arrays))
    return {**header, "options": {**header["options"], "converge": True}, "stages": stages}, moved
