"""Reading the model file that CRFsuite writes, whichever algorithm trained it.

A header gives the offsets of five chunks. Each chunk begins with its name and its size, and every
number is a little-endian uint32 but for the weights themselves.

    FEAT   count, then for each weight: kind, source, label, and its value as a float64
    CQDB   the labels' names; and in a second one, the features' (CRFsuite's "attributes")
    LFRF   for each label, a list of the weights of the transitions from it
    AFRF   for each feature, a list of its weights

The file has no checksum. Every offset and count is checked before it is followed, and the lists
must agree with the weights, but a changed letter in a name or digit in a weight goes unnoticed.
"""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picrf._crf.weights import FeatureWeights, Weights
from picrf._errors import PicrfError
from picrf._integrations.estimator.features import text
from picrf._integrations.estimator.labels import MOST_LABELS, graph_of
from picrf._runtime.container import opening, require
from picrf._runtime.jit import I32
from picrf._runtime.matrices import ranges

MAGIC = b"lCRF"

_HEADER = struct.Struct("<4sI4sI8I")
_FIRST_ORDER, _VERSION, _BYTE_ORDER_MARK = b"FOMC", 100, 0x62445371
_WEIGHT = np.dtype([("kind", "<u4"), ("source", "<u4"), ("label", "<u4"), ("value", "<f8")])
_OF_FEATURE, _OF_TRANSITION = 0, 1
_LARGEST_WEIGHT = 1e12


def read(data: bytes) -> tuple[list[str], list[str], Weights]:
    """The labels, the features, and their weights in a first-order graph."""
    with opening():
        require(len(data) >= _HEADER.size)
        _, size, kind, version, _, label_count, feature_count, *offsets = _HEADER.unpack_from(data)
        require(size <= len(data))
        if (kind, version) != (_FIRST_ORDER, _VERSION):
            raise PicrfError(
                "is damaged, or is not the first-order model that CRFsuite 0.12 and "
                "python-crfsuite write. Copy it again from its source, or call fit."
            )
        if not 0 < label_count <= MOST_LABELS:
            raise PicrfError(
                f"has {label_count:,} labels, and picrf.CRF takes from 1 to {MOST_LABELS}. "
                "Copy it again from its source, or call fit."
            )
        weights, of_labels, of_features, from_labels, from_features = (
            _chunk(data, offset, name)
            for offset, name in zip(offsets, b"FEAT CQDB CQDB LFRF AFRF".split(), strict=True)
        )
        labels, features = _names(of_labels, label_count), _names(of_features, feature_count)
        every = np.frombuffer(weights, _WEIGHT, _words(weights, 8, 1)[0], 12)
        require((every["label"] < label_count).all())
        require((np.abs(every["value"]) < _LARGEST_WEIGHT).all())
        _, edges = _listed(from_labels, offsets[3], label_count, every, _OF_TRANSITION)
        bounds, listed = _listed(from_features, offsets[4], feature_count, every, _OF_FEATURE)
        require(len(edges) + len(listed) == len(every))

        graph = graph_of("first-order", labels)
        transitions = np.zeros(len(graph.source), np.float32)
        transitions[graph.edges_between(edges["source"], edges["label"])] = edges["value"]
        columns, values = listed["label"].astype(np.int32), listed["value"].astype(np.float32)
    return labels, features, Weights(graph, FeatureWeights(bounds, columns, values), transitions)


def _words(data: bytes, offset: int, count: int) -> NDArray[np.int64]:
    require(offset + 4 * count <= len(data))
    return np.frombuffer(data, "<u4", count, offset).astype(np.int64)


def _chunk(data: bytes, offset: int, name: bytes) -> bytes:
    (size,) = _words(data, offset + 4, 1).tolist()
    require(data.startswith(name, offset) and offset + size <= len(data))
    return data[offset : offset + size]


def _names(chunk: bytes, count: int) -> list[str]:
    """A CQDB chunk's strings, by number.

    Its header gives an index of offsets within the chunk. At each offset are the string's number,
    its size, and its bytes with a closing NUL. The chunk's hash tables are of no use here.
    """
    _, byte_order, stored, index = _words(chunk, 8, 4).tolist()
    require(byte_order == _BYTE_ORDER_MARK and stored == count)
    names, unread = [], len(chunk)
    for number, offset in enumerate(_words(chunk, index, count).tolist()):
        require(offset + 8 <= len(chunk))
        stored, size = struct.unpack_from("<II", chunk, offset)
        name, unread = chunk[offset + 8 : offset + 8 + size], unread - size
        require(stored == number and unread >= 0 and size > 0 and name.find(0) == size - 1)
        names.append(text(name[:-1]))
    require(len(set(names)) == count)
    return names


def _listed(
    chunk: bytes, start: int, sources: int, weights: NDArray[Any], kind: int
) -> tuple[I32, NDArray[Any]]:
    """The weights of each source in turn, and the bounds between sources.

    After its count, the chunk has an offset within the file for each source. At each offset are a
    length, and so many numbers of weights. `start` is the chunk's offset.
    """
    words = _words(chunk, 0, len(chunk) // 4)
    places, remainders = np.divmod(_words(chunk, 12, sources) - start, 4)
    require(not remainders.any() and ((places >= 3 + sources) & (places < len(words))).all())
    lengths = words[places]
    require((places + lengths < len(words)).all() and lengths.sum() <= len(weights))
    numbers = words[ranges(places + 1, lengths)]
    require((numbers < len(weights)).all())
    listed = weights[numbers]
    require((listed["kind"] == kind).all())
    require((listed["source"] == np.arange(sources).repeat(lengths)).all())
    pairs = listed["source"].astype(np.int64) * MOST_LABELS + listed["label"]
    require(len(np.unique(pairs)) == len(listed))
    return np.append(0, lengths.cumsum()).astype(np.int32), listed
