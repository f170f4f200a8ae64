"""Names and their codes: the rows of the `--codes` lists, and the corpus's coded mentions.

Saved models depend on the rules and constants, which belong to version 1 of the codes stage.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from picrf._runtime.container import Arrays, prefixed, require, take, under
from picrf._runtime.jit import F64, I32, U8, U64, kernel
from picrf._stages.codes.contrasts import contradict
from picrf._stages.codes.spelling import Words, keys_of, loose_form, plain_form, words_of
from picrf._stages.codes.texts import Texts
from picrf._stages.codes.trigrams import END, Trigrams
from picrf._stages.stage import Header
from picrf._stages.terms.table import ANY_LABEL, Origins, stored_names

MENTION, FIRST_NAME, SYNONYM = range(3)
"""The kinds of entry. A code's first name is that of its first row in the lists."""

_CONFIDENCE = (0.97, 0.92, 0.85)
"""In an equal name with one code, by kind."""
_ROW_VOTES = 0.1
"""What a list's row counts for, beside one training document that gives the name a code."""
_SIMILARITIES, _NEAR_CONFIDENCES = (0.55, 0.8, 1.0), (0.25, 0.55, 0.8)
"""The confidence in a near name is interpolated. Under the first similarity there is no code."""
_MENTION_BONUS = 0.1
"""In choosing among near names: a code that the site's notes have used is likelier."""
_TYPO_SIMILARITY, _TYPO_LETTERS = 0.75, 7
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
            near, similarity[rest] = self._nearest([words[n] for n in rest], labels[rest])
            keys = np.where(near < 0, np.uint64(0), self.keys[near])
            entries[rest], shares = self._choose(keys, labels[rest])
            confidence[rest] = shares * np.interp(
                similarity[rest], _SIMILARITIES, _NEAR_CONFIDENCES
            )
        return Found(entries, confidence.round(3), similarity)

    def _choose(self, keys: U64, labels: I32) -> tuple[I32, F64]:
        firsts = self.keys.searchsorted(keys).astype(np.int32)
        return _vote(self.keys, self.code_of, self.label_of, self.documents, keys, firsts, labels)

    def _nearest(self, mentions: list[Words], labels: I32) -> tuple[I32, F64]:
        """For each, the best entry that is near enough and does not contradict it, or -1."""
        forms = list(map(loose_form, mentions))
        fitting = np.column_stack([labels, np.full_like(labels, ANY_LABEL)])
        for label in self.unlisted:
            fitting[labels == label] = label
        near, scores = self.trigrams.nearest(END.join([*forms, ""]), fitting, self.label_of)
        bonuses = (self.kinds[near] == MENTION) * _MENTION_BONUS
        entries, similarity = np.full(len(forms), -1, np.int32), np.full(len(forms), np.nan)
        for n, row in enumerate(zip(near.tolist(), scores.tolist(), bonuses.tolist(), strict=True)):
            ranked = []
            for entry, score, bonus in zip(*row, strict=True):
                if entry >= 0 and score < _TYPO_SIMILARITY and self._is_typo(forms[n], entry):
                    score = _TYPO_SIMILARITY
                if score >= _SIMILARITIES[0]:
                    ranked.append((-score - bonus, entry, score))
            for _, entry, score in sorted(ranked):
                if not contradict(mentions[n], words_of(self.names[entry])):
                    entries[n], similarity[n] = entry, min(score, 1)
                    break
        return entries, similarity

    @cached_property
    def _forms(self) -> list[str]:
        return self.loose_forms.split(END)

    def _is_typo(self, form: str, entry: int) -> bool:
        """Whether one letter is wrong, missing or extra, or two are swapped. In a short name that
        spoils too many trigrams."""
        other = self._forms[entry]
        if abs(len(form) - len(other)) > 1 or len(other.strip()) < _TYPO_LETTERS:
            return False
        same = next((n for n, (a, b) in enumerate(zip(form, other, strict=False)) if a != b), 0)
        ours, theirs = form[same:], other[same:]
        return ours[1:] in (theirs, theirs[1:]) or theirs in (
            theirs[:1] + ours,
            ours[1::-1] + ours[2:],
        )

    def explain(self, name: str, label: int) -> list[str]:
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
        _ = vocabulary.trigrams  # Now, so that forked processes share them and no note waits.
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
