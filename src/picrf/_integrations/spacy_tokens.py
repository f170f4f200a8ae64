"""Splitting spaCy's tokens where an entity ends inside one, as `복통` does in `복통으로`."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc, Span, SpanGroup

_INHERITED = ("TAG", "POS", "MORPH", "ENT_TYPE", "ENT_KB_ID", "ENT_ID")
_INSIDE, _BEGINS, _NO_SENTENCE_START = 1, 3, -1
"""spaCy's codes in ENT_IOB and SENT_START."""


def split_tokens(doc: Doc, offsets: Iterable[int]) -> Doc:
    """A document with the same text and annotations, and a token boundary at each offset.

    It is built anew, in linear time. spaCy's retokenizer passes over the whole document for each
    split, and leaves span groups pointing at the old tokens.
    """
    cuts = sorted(offsets)
    words: list[str] = []
    firsts = [0]
    for token in doc:
        word, start = token.text, token.idx
        inside = cuts[bisect_right(cuts, start) : bisect_left(cuts, start + len(word))]
        edges = [0, *(cut - start for cut in inside), len(word)]
        words += [word[left:right] for left, right in pairwise(edges)]
        firsts.append(len(words))
    if len(words) == len(doc):
        return doc

    first = np.array(firsts)
    parent = np.repeat(np.arange(len(doc)), np.diff(first))
    spaces = np.zeros(len(words), bool)
    spaces[first[1:] - 1] = doc.to_array("SPACY")
    split = Doc(doc.vocab, words=words, spaces=spaces.tolist(), user_data=doc.user_data)
    _inherit_tokens(split, doc, first, parent)
    for key, group in doc.spans.items():
        spans = [
            Span(split, firsts[s.start], firsts[s.end], s.label, kb_id=s.kb_id, span_id=s.id)
            for s in group
        ]
        split.spans[key] = SpanGroup(split, name=group.name, attrs=group.attrs, spans=spans)
    if doc.tensor.size:
        split.tensor = doc.tensor[parent]
    for name in ("cats", "user_hooks", "user_span_hooks", "user_token_hooks", "_context"):
        setattr(split, name, getattr(doc, name))
    return split


def _inherit_tokens(
    split: Doc, doc: Doc, first: NDArray[np.int64], parent: NDArray[np.int64]
) -> None:
    """`first[t]` is the first piece of token t, and `parent[p]` the token of piece p."""
    piece = np.arange(len(split))
    later = piece != first[parent]
    whole = np.diff(first)[parent] == 1

    def inherited(name: str) -> NDArray[np.int64]:
        return np.asarray(doc.to_array(name)).astype(np.int64)[parent]

    columns = {name: inherited(name) for name in _INHERITED}
    places, lemmas = inherited("ENT_IOB"), inherited("LEMMA")
    columns["ENT_IOB"] = np.where(later & (places == _BEGINS), _INSIDE, places)
    columns["NORM"] = np.where(whole, inherited("NORM"), 0)
    columns["LEMMA"] = np.where(
        whole | (lemmas == 0), lemmas, split.to_array("ORTH").astype(np.int64)
    )
    if doc.has_annotation("DEP"):
        # Later pieces hang from the first, which takes the token's place in the tree.
        columns["HEAD"] = first[np.where(later, parent, parent + inherited("HEAD"))] - piece
        unspecified = np.uint64(doc.vocab.strings.add("dep")).astype(np.int64)
        columns["DEP"] = np.where(later, unspecified, inherited("DEP"))
    else:
        # spaCy says that one token alone has its sentences marked.
        inside = _NO_SENTENCE_START if len(doc) > 1 and doc.has_annotation("SENT_START") else 0
        columns["SENT_START"] = np.where(later, inside, inherited("SENT_START"))
    table: Any = np.column_stack(list(columns.values())).astype(np.uint64)
    split.from_array(list(columns), table)
