"""All that the reranker knows of a candidate span.

Saved models depend on these tables. A new version may add features at the end and choose other
conjunctions, but what a name means never changes. Below, p is the CRF's probability of a span, a
*copy* is a candidate of the same words and type elsewhere in the note, and a word's *odds* are the
log odds, in the training notes, that it lies in an entity of the candidate's type.
"""

from collections import namedtuple
from typing import Any, NamedTuple

import numpy as np

from picrf._runtime.jit import I32s

GROUPS = {
    "crf": {
        "log_odds": "log(p / (1 - p))",
        "probability": "p",
    },
    "overlaps": {
        "other_types": "The total p of its span as other types",
        "other_ends": "The total p of the spans of its type with its start",
        "other_starts": "The total p of the spans of its type with its end",
        "covered_by_type": "The mean over its tokens of the p of other spans of its type there",
        "covered": "The same for spans of any type",
    },
    "shape": {
        "log_tokens": "The logarithm of its length in tokens",
        "log_characters": "The logarithm of its length in characters",
        "is_one_token": "It is one token",
        "is_capitals": "Most of its characters are capitals",
        "is_unbalanced": "It leaves a bracket open, or closes one that it did not open",
        "starts_in_word": "It starts inside a word",
        "ends_in_word": "It ends inside a word",
    },
    "copies": {
        "has_copies": "It has a copy",
        "log_copies": "log(1 + its copies)",
        "copies_lead": "Their mean p, less its own",
        "best_copy": "Their greatest p",
        "best_copy_lead": "The log odds of that, less its own",
        "copies_as_other_types": "The p of its words as other types, for each mention",
        "best_copy_if_capitals": "best_copy * is_capitals",
    },
    "abbreviation": {
        "is_short_form": "The note defines it as an abbreviation",
        "long_form_agrees": "The p that its long form has its type",
        "long_form_differs": "The p that its long form has another type",
        "precedes_short_form": "An abbreviation in brackets follows it",
        "is_long_form": "It is exactly that abbreviation's long form",
        "short_form_agrees": "The mean p that the abbreviation has its type",
    },
    "phrase": {
        "is_known": "The training notes have its words, as an entity if there are several",
        "phrase_odds": "The log odds that they annotate those words as its type",
        "phrase_share": "The share of occurrences that they annotate so",
        "long_phrase_share": "The same, if it has several tokens",
        "log_odds_if_annotated": "log_odds, if they ever annotate it so",
    },
    "words": {
        "lowest_word_odds": "The odds of its least likely word",
        "last_word_odds": "The odds of its last word",
        "word_before_odds": "The odds of the word before it",
        "word_after_odds": "The odds of the word after it",
        "has_outside_word": "One of its words is known, but never inside its type",
        "log_rarest_word": "log(1 + the training count of its rarest word)",
        "has_new_word": "One of its words is in no training note",
        "all_words_new": "None of its words is in a training note",
        "log_odds_if_new_word": "log_odds * has_new_word",
        "log_odds_if_all_new": "log_odds * all_words_new",
        "log_odds_if_known": "log_odds * is_known",
    },
    "list": {
        "type_before": "The p of its type ending one token before it, as in a list",
        "type_after": "The p of its type starting one token after it",
        "any_before": "The p of any type ending one token before it",
        "any_after": "The p of any type starting one token after it",
        "type_in_sentence": "The square root of the total p of its type elsewhere in the sentence",
    },
}

NAMES = tuple(name for group in GROUPS.values() for name in group)
COUNT = len(NAMES)
F: Any = namedtuple("F", NAMES)(*range(COUNT))
"""Each feature's place in a candidate's row, as in `row[F.log_odds]`."""

PARTS = {
    "type": "Its type",
    "length": "Its length in tokens",
    "phrase": "Its words",
    "first": "Its first word",
    "last": "Its last word",
    "before": "The word before it",
    "after": "The word after it",
    "follows": "Whether a likely candidate of its type lies one token before it",
    "precedes": "Whether one lies one token after it",
    "head": "If it starts inside a word, how many tokens it leaves out there",
    "tail": "The same where it ends. A Korean particle is short, and text with no spaces runs on",
}
"""What a sparse feature may join."""
P: Any = namedtuple("P", PARTS)(*range(len(PARTS)))
PART_COUNT = len(PARTS)


class Version(NamedTuple):
    dense: int
    """So many of the first features have weights. It is a whole number of SIMD vectors."""
    conjunctions: I32s
    """The sparse features, each as two places in `PARTS`."""


def _version(count: int, conjunctions: str) -> Version:
    places = [[getattr(P, part) for part in pair.split("&")] for pair in conjunctions.split()]
    return Version(count, np.array(places, np.int32))


VERSIONS = {
    1: _version(
        F.lowest_word_odds,
        "type&first type&last type&phrase type&length before&first last&after "
        "before&before after&after first&first last&last",
    ),
    2: _version(COUNT, "type&first type&last type&before type&after follows&before precedes&after"),
    3: _version(
        COUNT,
        "type&first type&last type&before type&after follows&before precedes&after "
        "head&tail type&head type&tail tail&after",
    ),
}
LATEST = max(VERSIONS)
