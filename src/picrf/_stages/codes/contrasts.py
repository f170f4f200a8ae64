"""Names that are spelled nearly alike and mean other things: `hypotension` and `hypertension`.

Saved models depend on these rules, which belong to version 1 of the codes stage.
"""

import re
from functools import lru_cache

from picrf._stages.codes.spelling import Words

_RIVALS = (
    "^hyper ^hypo",
    "^tachy ^brady",
    "^micro ^macro",
    "^(?:left|lt)$ ^(?:right|rt)$",
    "^upper$ ^lower$",
    "^anterior$ ^posterior$",
    "^systolic$ ^diastolic$",
    "^acute$ ^chronic$",
    "^benign$ ^malignan",
    "^primary$ ^secondary$",
    "^increas|^high$|^elevat ^decreas|^low$|^reduc",
    r"^\+$|^positive$|양성 ^-$|^negative$|음성 악성",
    "^kidney|^renal|^nephr ^liver|^hepat ^heart|^cardi ^lung|^pulmonar|^respirat ^brain|^cerebr",
    "itis$ omas?$ ectomy$ scopy$ graphy$",
    "phagia$ phasia$ plasia$",
    "kal[ae]+mi natr[ae]+mi calc[ae]+mi glyc[ae]+mi magnes[ae]+mi phosphat[ae]+mi",
    "고 저",
    "좌 우",
    "상 하",
    "급성 만성",
    "항진 저하",
    "증가|상승 감소",
    "빈맥 서맥",
    "암 염",
    "심 신 간 폐|페 위 뇌 췌 담 대장 소장 직장 감염",
    "칼륨 칼슘 나트륨 혈당 혈압",
)
"""On each line, patterns of words or of Korean word parts that rule each other out."""
_NEGATION = re.compile("^non|^without$|^anti|비|무")
_GENERAL = re.compile(
    "disease|disorder|syndrome|failure|infection|injury|pain|fracture|cancer|tumor|carcinoma|"
    "acute|chronic|질환|장애|증후군|부전|감염|손상|통증|골절|암|종양|급성|만성"
)
"""Alone, these name no particular disease."""
_PATTERNS = [
    (kind, re.compile(rival)) for kind, line in enumerate(_RIVALS) for rival in line.split()
]
_ANY_PATTERN = re.compile("|".join(pattern.pattern for _, pattern in _PATTERNS))
_NUMBER, _LETTER, _NEGATED = -1, -2, -3
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}

Mark = tuple[int, str]
"""A kind of difference, and which of its rivals a name has."""


def contradict(one: Words, other: Words) -> bool:
    """Whether just one name is negated, or each has what the other lacks of one kind: a number, a
    lone letter as in `hepatitis B`, or a rival. Or the other makes a general word particular."""
    if len(one) < len(other) and all(map(_GENERAL.fullmatch, one)):
        return True
    ours, theirs = _marks(one), _marks(other)
    if ours == theirs:
        return False
    only_ours, only_theirs = ({kind for kind, _ in only} for only in (ours - theirs, theirs - ours))
    return bool(only_ours & only_theirs) or _NEGATED in only_ours | only_theirs


def _marks(words: Words) -> set[Mark]:
    return set[Mark]().union(*map(_marks_of_word, words))


@lru_cache(2**16)
def _marks_of_word(word: str) -> tuple[Mark, ...]:
    if word[0].isdigit() or word in _ROMAN:
        return ((_NUMBER, _ROMAN.get(word, word)),)
    if len(word) == 1 and word.isalpha() and word < "\u1100":
        return ((_LETTER, word),)
    patterns = _PATTERNS if _ANY_PATTERN.search(word) else ()
    marks = tuple((kind, rival.pattern) for kind, rival in patterns if rival.search(word))
    return (*marks, (_NEGATED, "")) if _NEGATION.search(word) else marks
