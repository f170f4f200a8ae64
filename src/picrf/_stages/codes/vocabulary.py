"""Names and their codes: the rows of the `--codes` lists, and the corpus's coded mentions.

Saved models depend on the rules and constants, which belong to version 1 of the codes stage.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from picrf._runtime.container import Arrays, prefixed, require, take, under
from picrf._runtime.jit import F64, I32, U8, U64, F64s, I32s, kernel
from picrf._stages.codes.contrasts import contradict
from picrf._stages.codes.spelling import Words, is_typo, keys_of, loose_form, plain_form, words_of
from picrf._stages.codes.texts import Texts
from picrf._stages.codes.trigrams import END, Trigrams
from picrf._stages.stage import Header
from picrf._stages.terms.table import ANY_LABEL, Origins, stored_names
from picrf._text.alphabet import to_codes

MENTION, FIRST_NAME, SYNONYM = range(3)
"""The kinds of entry. A code's first name is that of its first row in the lists."""

_CONFIDENCE = (0.97, 0.92, 0.85)
"""In an equal name with one code, by kind."""
_ROW_VOTES = 0.1
"""What a list's row counts for, beside one training document that gives the name a code."""
_SIMILARITIES, _NEAR_CONFIDENCES = (0.5, 0.8, 1.0), (0.25, 0.55, 0.8)
"""The confidence in a near name is interpolated. Under the first similarity there is no code."""
_LEAST_CONFIDENCE = 0.25
"""Nor is there under this, which a near name with rivals may have."""
_LEAST_OVERLAP = 0.7
"""One name must nearly hold the other. `colon cancer` and `lung cancer` each say something else."""
_BONUSES = (0.1, 0.05, 0)
"""By kind, in choosing among near names: the site's own wording is likeliest, then a first name."""
_TEMPERATURE = 0.05
"""A near name votes for its code with exp(similarity / this)."""
_TYPO_SIMILARITY = 0.8
_LONGEST_ACRONYM, _LONGEST_MENTION = 4, 300


class Found(NamedTuple):
    """By name."""

    entries: I32
    """Or -1."""
    confidence: F64
    similarity: F64
    """NaN, unless the entry's name is only near."""


@dataclass(frozen=True)
class Vocabulary:
    """An *entry* is a name with a code. Entries of one name are in order of preference."""

    names: Texts
    keys: U64
    """Of the names' plain forms. They ascend."""
    loose_forms: str
    codes: Texts
    code_of: I32
    labels: Sequence[str]
    label_of: I32
    """The type that an entry is limited to, or ANY_LABEL."""
    kinds: U8
    documents: I32
    """How many training documents have the mention. A list's row has 0."""
    origins: Origins
    unlisted: Sequence[int]
    """The labels that, by the corpus, the lists are not for: drugs, under a list of diseases."""
    are_concept_ids: bool

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def trigrams(self) -> Trigrams:
        return Trigrams.of(self.loose_forms)

    def link(self, names: Sequence[str], labels: I32) -> Found:
        """For the names of entities with those labels: an equal name, or else the nearest."""
        words = [words_of(name) if len(name) <= _LONGEST_MENTION else [] for name in names]
        keys = keys_of(list(map(plain_form, words)))
        entries, shares = self._choose(keys, labels)
        confidence = shares * np.take(_CONFIDENCE, self.kinds[entries])
        similarity = np.full(len(names), np.nan)
        # One letter makes another acronym, so those must be equal.
        rest = [n for n in np.flatnonzero(entries < 0).tolist() if not _is_acronym(names[n])]
        if rest:
            near, similarity[rest], votes = self._nearest([words[n] for n in rest], labels[rest])
            keys = np.where(near < 0, np.uint64(0), self.keys[near])
            entries[rest], shares = self._choose(keys, labels[rest])
            nearness = np.interp(similarity[rest], _SIMILARITIES, _NEAR_CONFIDENCES)
            confidence[rest] = shares * votes * nearness
            entries[rest] = np.where(confidence[rest] >= _LEAST_CONFIDENCE, entries[rest], -1)
            confidence[entries < 0] = np.nan
        return Found(entries, confidence.round(3), similarity)

    def _choose(self, keys: U64, labels: I32) -> tuple[I32, F64]:
        firsts = self.keys.searchsorted(keys).astype(np.int32)
        return _vote(self.keys, self.code_of, self.label_of, self.documents, keys, firsts, labels)

    def _nearest(self, mentions: list[Words], labels: I32) -> tuple[I32, F64, F64]:
        """For each, an entry that is near enough and does not contradict it, or -1; its similarity;
        and its code's share of the near names' votes. The code with the most votes wins."""
        near, scores = self._near_names(list(map(loose_form, mentions)), labels)
        bonuses = np.take(_BONUSES, self.kinds[near])
        weights = (scores >= _SIMILARITIES[0]) * np.exp((scores + bonuses) / _TEMPERATURE)
        codes, keys = self.code_of[near], self.keys[near]
        # A name's own several codes are no rivals here: `_choose` shares among them.
        agree = (codes[:, :, None] == codes[:, None]) | (keys[:, :, None] == keys[:, None])
        best = np.zeros(len(near), int)
        undecided = np.arange(len(near))
        while len(undecided := undecided[weights[undecided].any(axis=1)]):
            own = weights[undecided]
            votes = (agree[undecided] * own[:, None]).sum(axis=2)
            best[undecided] = np.lexsort([own, votes * (own > 0)])[:, -1]
            names = self.names.pick(near[undecided, best[undecided]])
            pairs = zip(undecided.tolist(), names, strict=True)
            undecided = undecided[[contradict(mentions[n], words_of(name)) for n, name in pairs]]
            weights[undecided, best[undecided]] = 0
        chosen, totals = (np.arange(len(near)), best), weights.sum(axis=1)
        shares = (agree[chosen] * weights).sum(axis=1) / totals.clip(min=1)
        return np.where(totals > 0, near[chosen], -1), scores[chosen].clip(max=1), shares

    def _near_names(self, forms: list[str], labels: I32) -> tuple[I32s, F64s]:
        """A few entries for each loose form, and their similarities."""
        fitting = np.column_stack([labels, np.full_like(labels, ANY_LABEL)])
        for label in self.unlisted:
            fitting[labels == label] = label
        mentions = END.join([*forms, ""])
        near, scores, overlaps = self.trigrams.nearest(mentions, fitting, self.label_of)
        scores[overlaps < _LEAST_OVERLAP] = 0
        # In a short name, one wrong letter spoils too many trigrams.
        starts, ends = self._form_bounds[near], self._form_bounds[near + 1] - 1
        lengths = np.array([len(form) for form in forms])[:, None]
        doubtful = (near >= 0) & (scores < _TYPO_SIMILARITY) & (abs(ends - starts - lengths) <= 1)
        for n, rank in np.argwhere(doubtful).tolist():
            if is_typo(forms[n], self.loose_forms[starts[n, rank] : ends[n, rank]]):
                scores[n, rank] = _TYPO_SIMILARITY
        return near, scores.astype(float)

    @cached_property
    def _form_bounds(self) -> I32:
        ends = np.flatnonzero(to_codes(self.loose_forms) == ord(END))
        return np.append(0, ends + 1).astype(np.int32)

    @cached_property
    def _served(self) -> set[int]:
        """The labels that some entry is for. That a dose has no code needs no reason."""
        return set(np.unique(self.label_of).tolist())

    def explain(self, name: str, label: int) -> list[str]:
        if label not in self._served and ANY_LABEL not in self._served:
            return []
        labels = np.array([label], np.int32)
        (entry,), _, (similarity,) = self.link([name], labels)
        if entry < 0:
            return ["no name of the --codes list is near enough to it, so it has no code"]
        if self.kinds[entry] == MENTION:
            source = f"has this code in {self.documents[entry]:,} of the training documents"
        else:
            source = f"is on the --codes list ({self.origins[entry]})"
        words = [f"its name {source}"]
        if not np.isnan(similarity):
            nearest = f'"{self.names[entry]}" (similarity {similarity:.2f})'
            words = [f"the nearest name is {nearest}, which {source}"]
        if self._choose(self.keys[entry : entry + 1], labels)[1][0] < 1:
            words.append("that name has other codes too, which lowers the confidence")
        return words

    def to_stored(self) -> tuple[Header, Arrays]:
        header = {
            "labels": self.labels,
            "files": self.origins.files,
            "unlisted": self.unlisted,
            "concept_ids": self.are_concept_ids,
        }
        arrays: Arrays = {
            "keys": self.keys,
            "loose_forms": np.frombuffer(self.loose_forms.encode(), np.uint8),
            "code_of": self.code_of,
            "label_of": self.label_of,
            "kinds": self.kinds,
            "documents": self.documents,
            "places": self.origins.places,
        }
        arrays |= prefixed("names", self.names.to_stored())
        return header, arrays | prefixed("codes", self.codes.to_stored())

    @classmethod
    def from_stored(cls, header: Header, arrays: Arrays) -> Self:
        keys, labels = take(arrays, "keys", np.uint64, None), stored_names(header["labels"])
        codes, count = Texts.from_stored(under("codes", arrays), None), len(keys)
        loose_forms = take(arrays, "loose_forms", np.uint8, None).tobytes().decode()
        require(count and (keys[1:] >= keys[:-1]).all() and loose_forms.count(END) == count)
        require(all(label in range(len(labels)) for label in header["unlisted"]))
        vocabulary = cls(
            Texts.from_stored(under("names", arrays), count),
            keys,
            loose_forms,
            codes,
            take(arrays, "code_of", np.int32, count, low=0, high=len(codes)),
            labels,
            take(arrays, "label_of", np.int32, count, low=ANY_LABEL, high=len(labels)),
            take(arrays, "kinds", np.uint8, count, high=len(_CONFIDENCE)),
            take(arrays, "documents", np.int32, count, low=0),
            Origins.from_stored(header, arrays, count),
            header["unlisted"],
            bool(header["concept_ids"]),
        )
        # Now, so that forked processes share them and no note waits.
        _ = vocabulary.trigrams, vocabulary._form_bounds
        return vocabulary


def _is_acronym(name: str) -> bool:
    return len(name) <= _LONGEST_ACRONYM and name.isascii() and not name[1:].islower()


@kernel
def _vote(
    keys: U64, code_of: I32, label_of: I32, documents: I32, asked: U64, firsts: I32, labels: I32
) -> tuple[I32, F64]:
    """For each asked key, the first entry that fits the label, and its code's share of the votes of
    all that fit. Without one, -1 and NaN."""
    entries, shares = np.full(len(asked), -1, np.int32), np.full(len(asked), np.nan)
    for n in range(len(asked)):
        entry, votes, total = firsts[n], 0.0, 0.0
        while entry < len(keys) and keys[entry] == asked[n]:
            if label_of[entry] == ANY_LABEL or label_of[entry] == labels[n]:
                if entries[n] < 0:
                    entries[n] = entry
                weight = max(documents[entry], _ROW_VOTES)
                votes += weight * (code_of[entry] == code_of[entries[n]])
                total += weight
            entry += 1
        if total:
            shares[n] = votes / total
    return entries, shares
