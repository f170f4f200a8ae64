"""Names and their codes: the rows of the `--codes` lists, and the corpus's coded mentions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from picrf._runtime.container import Arrays, prefixed, require, take, under
from picrf._runtime.jit import F64, I32, U64, kernel
from picrf._stages.codes.spelling import name_keys
from picrf._stages.codes.texts import Texts
from picrf._stages.stage import Header
from picrf._stages.terms.table import ANY_LABEL, Origins, stored_names

_SURE_OF_NAME, _SURE_OF_MENTION = 0.95, 0.98
_ROW_WEIGHT = 0.1
"""What a list's row counts for, beside one training document that gives the name a code."""


@dataclass(frozen=True)
class Vocabulary:
    """An *entry* is a name with a code. Entries are in order of their keys, and those of one name
    in order of preference."""

    names: Texts
    keys: U64
    codes: Texts
    code_of: I32
    labels: Sequence[str]
    label_of: I32
    """The type that an entry is limited to, or ANY_LABEL."""
    documents: I32
    """How many training documents have the mention. A list's row has 0."""
    origins: Origins
    are_concept_ids: bool

    def __len__(self) -> int:
        return len(self.keys)

    def link(self, names: Sequence[str], labels: I32) -> tuple[I32, F64]:
        """For each name of an entity with that label: its entry or -1, and the confidence."""
        keys = name_keys(names)
        firsts = self.keys.searchsorted(keys).astype(np.int32)
        arrays = self.keys, self.code_of, self.label_of, self.documents
        return _choose(*arrays, keys, firsts, labels)

    def explain(self, name: str, entry: int) -> list[str]:
        if entry < 0:
            return ["it is no name of the --codes list"]
        if count := self.documents[entry]:
            return [f"{count:,} of the training documents give its name this code"]
        return [f"its name is on the --codes list ({self.origins[entry]})"]

    def to_stored(self) -> tuple[Header, Arrays]:
        arrays: Arrays = {
            "keys": self.keys,
            "code_of": self.code_of,
            "label_of": self.label_of,
            "documents": self.documents,
            "places": self.origins.places,
        }
        arrays |= prefixed("names", self.names.to_stored())
        arrays |= prefixed("codes", self.codes.to_stored())
        header = {"labels": self.labels, "files": self.origins.files}
        return {**header, "concept_ids": self.are_concept_ids}, arrays

    @classmethod
    def from_stored(cls, header: Header, arrays: Arrays) -> Self:
        keys, labels = take(arrays, "keys", np.uint64, None), stored_names(header["labels"])
        require(len(keys) and (keys[1:] >= keys[:-1]).all())
        codes, count = Texts.from_stored(under("codes", arrays), None), len(keys)
        return cls(
            Texts.from_stored(under("names", arrays), count),
            keys,
            codes,
            take(arrays, "code_of", np.int32, count, low=0, high=len(codes)),
            labels,
            take(arrays, "label_of", np.int32, count, low=ANY_LABEL, high=len(labels)),
            take(arrays, "documents", np.int32, count, low=0),
            Origins.from_stored(header, arrays, count),
            bool(header["concept_ids"]),
        )


@kernel
def _choose(
    keys: U64, code_of: I32, label_of: I32, documents: I32, asked: U64, firsts: I32, labels: I32
) -> tuple[I32, F64]:
    """The name's first entry that fits the label. Each such entry votes for its code, and

    confidence = how sure we are of a name with one code * the chosen code's share of the votes
    """
    entries, confidence = np.full(len(asked), -1, np.int32), np.full(len(asked), np.nan)
    for n in range(len(asked)):
        entry, votes, total = firsts[n], 0.0, 0.0
        while entry < len(keys) and keys[entry] == asked[n]:
            if label_of[entry] == ANY_LABEL or label_of[entry] == labels[n]:
                if entries[n] < 0:
                    entries[n] = entry
                weight = max(documents[entry], _ROW_WEIGHT)
                votes += weight * (code_of[entry] == code_of[entries[n]])
                total += weight
            entry += 1
        if total:
            sure = _SURE_OF_MENTION if documents[entries[n]] else _SURE_OF_NAME
            confidence[n] = sure * (votes / total)
    return entries, confidence
