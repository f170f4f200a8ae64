"""All that a model is made of, and how that goes to and from its file."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from picrf import _limits
from picrf._crf.chain import Chain
from picrf._crf.graph import Graph, build_graph
from picrf._crf.sums import add_product
from picrf._crf.tags import Scheme
from picrf._errors import PicrfError
from picrf._features import templates as feature_sets
from picrf._features.dictionary import Dictionary
from picrf._features.emissions import Scorer
from picrf._features.extraction import Extractor
from picrf._features.lookup import FeatureWeights
from picrf._features.names import Names
from picrf._options import Options
from picrf._runtime.container import NEWER, Arrays, pack, require, take, take_bounds, unpack
from picrf._runtime.jit import F32, U64, F32s
from picrf._runtime.simd import padded
from picrf._stages.reranker.stage import Reranker
from picrf._text import tokenizer
from picrf._text.phrases import LONGEST_PHRASE
from picrf._text.tokens import Tokens
from picrf._version import __version__

if TYPE_CHECKING:
    from picrf._features.encoder import Encoder
    from picrf._stages.attributes.stage import AttributeClassifier

_RULES = {
    "tokenizer": tokenizer.VERSION,
    "splitter": tokenizer.VERSION,
    "features": feature_sets.VERSION,
}


def current_versions() -> dict[str, Any]:
    return {"picrf": __version__, **_RULES}


@dataclass(frozen=True)
class Parts:
    options: Options
    record: dict[str, Any]
    """`versions`, `corpus` and `training`: facts that tagging does not use."""
    scheme: Scheme
    graph: Graph
    transitions: F32
    scorer: Scorer
    names: Names
    matrix: F32s
    """What each dimension of the encoder's vectors adds to each column."""
    encoder: "Encoder | None" = None
    rescorer: Reranker | None = None
    attribute_model: "AttributeClassifier | None" = None

    @cached_property
    def chain(self) -> Chain:
        return Chain(self.graph, self.transitions)

    def read(self, tokens: Tokens) -> tuple[F32s, U64]:
        """The tokens' scores and keys."""
        scores, keys = self.scorer.read(tokens)
        if self.encoder:
            add_product(self.encoder.vectors(tokens), self.matrix, scores, False)
        return scores, keys


def to_bytes(parts: Parts) -> bytes:
    extractor = parts.scorer.extractor
    header = {
        **parts.record,
        "options": asdict(parts.options),
        "types": parts.scheme.types,
        "templates": extractor.templates,
    }
    arrays: Arrays = {"edge_scores": parts.transitions, "matrix": parts.matrix}
    arrays |= _within("features", parts.scorer.attributes._asdict())
    arrays |= _within("names", parts.names._asdict())
    for n, dictionary in enumerate(extractor.dictionaries):
        arrays |= _within(
            f"dictionary{n}", {"keys": dictionary.keys, "lengths": dictionary.lengths}
        )
    optional = {
        "encoder": parts.encoder,
        "rescorer": parts.rescorer,
        "attributes": parts.attribute_model,
    }
    for name, part in optional.items():
        if part:
            header[name], own = part.to_stored()
            arrays |= _within(name, own)
    return pack(header, arrays)


def from_bytes(data: bytes) -> Parts:
    """Raises PicrfError, or for a header of the wrong form whatever Python makes of that."""
    header, arrays = unpack(data)
    if "estimator" in header:
        raise PicrfError("was written by picrf.CRF. Open it with picrf.CRF(model_filename=...).")
    record = {name: dict(header[name]) for name in ("versions", "corpus", "training")}
    if any(record["versions"][name] > known for name, known in _RULES.items()):
        raise PicrfError(NEWER)
    require(0 < len(header["templates"]) <= 10_000)
    try:  # The checksum held, so an unknown option or template is a later release's.
        options, types = Options.of(**header["options"]), tuple(header["types"])
        terms = [term for text in header["templates"] for term in feature_sets.parse(text)]
    except PicrfError:
        raise PicrfError(NEWER) from None
    require(0 < len(set(types)) == len(types) <= _limits.TYPES)
    require(all(isinstance(name, str) and name.strip() for name in types))
    scheme = Scheme(options.scheme, types)
    graph = build_graph(options.model_type, scheme.tags, scheme.allows)

    dictionaries = []
    for n in range(len(options.dictionary)):
        lengths = take(
            arrays, f"dictionary{n}.lengths", np.int32, None, low=1, high=LONGEST_PHRASE + 1
        )
        dictionaries.append(
            Dictionary(take(arrays, f"dictionary{n}.keys", np.uint64, lengths.sum()), lengths)
        )
    wanted = {term.source for term in terms if term.source.startswith("dictionary")}
    require(wanted <= {f"dictionary{n + 1}" for n in range(len(dictionaries))})
    extractor = Extractor(header["templates"], dictionaries)
    attributes = stored_attributes(_inside("features", arrays), graph.columns)
    scorer = Scorer(extractor, attributes, graph.columns)
    _ = scorer.lookup  # Now, so that forked processes share it and the first note does not wait.

    encoder = rescorer = attribute_model = None
    if options.encoder:
        require("encoder" in header)
        from picrf._features.encoder import Encoder

        encoder = Encoder.from_stored(header["encoder"], _inside("encoder", arrays))
    if "rescorer" in header:
        rescorer = Reranker.from_stored(header["rescorer"], _inside("rescorer", arrays), len(types))
    if options.attributes:
        from picrf._stages.attributes.stage import AttributeClassifier

        attribute_model = AttributeClassifier.from_stored(
            header["attributes"], _inside("attributes", arrays), options.attributes
        )
    dimensions = encoder.dimensions if encoder else 0
    return Parts(
        options,
        record,
        scheme,
        graph,
        take(arrays, "edge_scores", np.float32, len(graph.source)),
        scorer,
        _stored_names(_inside("names", arrays), len(attributes.keys), len(extractor.templates)),
        take(arrays, "matrix", np.float32, dimensions, padded(graph.columns)),
        encoder,
        rescorer,
        attribute_model,
    )


def stored_attributes(arrays: Arrays, columns: int) -> FeatureWeights:
    keys, scores = take(arrays, "keys", np.uint64, None), take(arrays, "scores", np.float32, None)
    return FeatureWeights(
        keys,
        take_bounds(arrays, "bounds", len(keys), len(scores)),
        take(arrays, "columns", np.int32, len(scores), low=0, high=columns),
        scores,
    )


def _stored_names(arrays: Arrays, attributes: int, templates: int) -> Names:
    codes = take(arrays, "codes", np.uint32, None, high=0x110000)
    bounds = take_bounds(arrays, "bounds", None, len(codes))
    parts = take(arrays, "parts", np.int32, attributes, 1 + feature_sets.MOST_TERMS, low=-1)
    require(parts[:, 0].max(initial=0) < templates and parts[:, 0].min(initial=0) == 0)
    require(all(values.max(initial=-1) < len(bounds) - 1 for values in parts.T[1:]))
    return Names(parts, codes, bounds)


def _within(folder: str, arrays: Arrays) -> Arrays:
    return {f"{folder}.{name}": array for name, array in arrays.items()}


def _inside(folder: str, arrays: Arrays) -> Arrays:
    prefix = f"{folder}."
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}
