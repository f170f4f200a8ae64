"""The forms in which names are compared: a plain one for equality, a loose one for nearness.

Saved models depend on these rules, which belong to version 1 of the codes stage.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from picrf._features.sources import Strings
from picrf._runtime.hashing import hash_spans
from picrf._runtime.jit import U64

Words = list[str]

_WORD = re.compile(
    r"[가-힣]+|[^\W\d_가-힣]+|\d+(?:\.\d+)?|[+<>≤≥%]"
    r"|-(?<=[^\W\d]-|\(-)(?!\s*\w)|-(?<=\b[a-z]{2}-)(?= )"
)
"""Letters, a number, or a sign that tells names apart, as in `ER+` and `ER-`."""
_POSSESSIVE = re.compile(r"['’]s\b")

_FILLERS = frozenset({"of", "the", "and", "in", "with", "to"})
_ALIKE = (
    "kidney renal nephro",
    "liver hepatic hepato",
    "heart cardiac cardio myocardial",
    "lung pulmonary",
    "brain cerebral encephalo",
    "nerve nervous neural neuro neurologic neurological",
    "stomach gastric",
    "muscle muscular myo",
    "eye ocular",
    "skin cutaneous",
    "intestine intestinal bowel",
    "artery arterial",
    "vein venous",
    "vision visual",
    "hearing auditory",
    "hemorrhage hemorrhagic bleeding",
    "anomaly abnormality malformation defect",
    "disease disorder pathy dysfunction damage injury impairment disturbance toxicity toxic",
    "neoplasm tumor cancer",
    "1 i",
    "2 ii",
    "3 iii",
    "4 iv",
)
"""Words that names use in each other's place. Each stands for the first of its line."""
_STANDS_FOR = {word: line.split()[0] for line in _ALIKE for word in line.split()}
_COMPOUND = re.compile("(nephro|hepato|cardio|neuro|encephalo|myo)(pathy|toxicity|toxic)")
_PLURAL = re.compile(r"(?<=...)(?<![sui])s\Z")
_SUFFIX = re.compile(r"(?<=....)(?:icity|ical|ic|ia|ion|ive|ed|ing|al|ous|osis|otic|um|us|[yea])\Z")
_SOUND_ALIKE = str.maketrans("ᅢᅤᅨᅫᅬᄁᄄᄈᄊᄍ", "ᅦᅦᅦᅰᅰᄀᄃᄇᄉᄌ")
"""Korean letters that are often written for each other: ㅐ, ㅒ and ㅖ for ㅔ, ㄲ for ㄱ."""
_BETWEEN_HANGUL = re.compile(" (?<=[\u1100-\u11ff] )(?=[\u1100-\u11ff])")
_TYPO_LETTERS = 7


def words_of(name: str) -> Words:
    name = unicodedata.normalize("NFKC", name).replace("\xad", "").lower()
    return _WORD.findall(_POSSESSIVE.sub("", name) if "'" in name or "’" in name else name)


def plain_form(words: Words) -> str:
    """The same for names that differ only in case, spacing and punctuation. Numbers stay apart,
    since `C3-4` is not `C34`."""
    return "".join([f"{word} " if word[0].isdigit() else word for word in words])


def keys_of(forms: Sequence[str]) -> U64:
    return hash_spans(*Strings.of(forms))


def loose_form(words: Words) -> str:
    """The words' stems, with a space on both sides of each. Korean is spelled in its letters, and
    without its spaces, which writers place freely."""
    form = " " + "".join(map(_stem, words))
    return form if form.isascii() else _BETWEEN_HANGUL.sub("", form)


def is_typo(form: str, name: str) -> bool:
    """Of two loose forms: whether one letter is wrong, missing or extra, or two are swapped."""
    if len(name.strip()) < _TYPO_LETTERS:
        return False
    same = next((n for n, (a, b) in enumerate(zip(form, name, strict=False)) if a != b), 0)
    ours, theirs = form[same:], name[same:]
    return ours[1:] in (theirs, theirs[1:]) or theirs in (theirs[:1] + ours, ours[1::-1] + ours[2:])


@lru_cache(2**16)
def _stem(word: str) -> str:
    if not word.isascii():
        letters = unicodedata.normalize("NFD", word).translate(_SOUND_ALIKE)
        word = "".join(letter for letter in letters if not unicodedata.combining(letter))
    if word in _FILLERS:
        return ""
    word = word.replace("ae", "e").replace("oe", "e").replace("our", "or")
    word = word[:-3] + "y" if word.endswith("ies") else _PLURAL.sub("", word)
    parts = compound.groups() if (compound := _COMPOUND.fullmatch(word)) else (word,)
    return "".join(f"{_STANDS_FOR.get(part) or _SUFFIX.sub('', part)} " for part in parts)
