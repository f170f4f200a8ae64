"""Whether a run of tokens that spells a term is that term, or only a piece of other words."""

import re

import numpy as np
from numpy.typing import NDArray

from picrf._runtime.jit import I32, U8, U32, I32s, helper, kernel
from picrf._text.alphabet import ALPHABET, SYLLABLE, from_codes, to_codes
from picrf._text.tokenizer import JOINED, NEW_LINE
from picrf._text.tokens import Tokens

_PARTICLES = (
    "이 가 은 는 을 를 의 에 에서 에게 로 으로 와 과 도 만 나 랑 부터 까지 보다 처럼 마다 조차 "
    "라고 라는 란 며 고 다 임 인 인지 입니다 였다 였음 였고 었다 었음 었고 요 뿐 등 및"
)
_RUN_ON_WORDS = (
    "있 없 아니 아님 동반 호소 진단 의심 소견 증상 환자 병력 과거력 가족력 때문 관련 발생 지속 "
    "악화 호전 심하 심해 심함 복용 투여 투약 처방 중단 시행 검사 치료 수술 양성 음성 나고 나서 났"
)
"""What clinicians write straight after a term, with no space."""
_VERB_ENDINGS = "하 한 할 함 해 했 되 된 됨 받 중 후 전 시 상"

_PARTICLE, _RUN_ON, _VERB = (
    f"(?:{words.replace(' ', '|')})" for words in (_PARTICLES, _RUN_ON_WORDS, _VERB_ENDINGS)
)
_LETTER = r"[^\W\d_\u1100-\u11ff\u3040-\u9fff가-힣]"
"""Of an alphabet that puts spaces between words."""

# By the number of syllables that the term begins or ends with: what must hold at that edge.
_BEGINS = {
    1: re.compile(r"(?<![^\W_])"),
    2: re.compile(r"(?<![가-힣])|(?<=및)|(?<=\w[은는을를의와과한른성측형])"),
    3: re.compile(r"(?<![비무항])"),
}
_ENDS = {
    1: re.compile(f"{_PARTICLE}{{0,3}}(?:(?![가-힣])|{_RUN_ON})"),
    2: re.compile(f"(?![가-힣])|{_PARTICLE}|{_RUN_ON}|{_VERB}"),
    3: re.compile(""),
}
_SYLLABLES = re.compile("[가-힣]{0,3}")
_STARTS_INSIDE_WORD = re.compile(rf"(?<={_LETTER}|\d)(?:{_LETTER}|\d)")
_ENDS_INSIDE_WORD = re.compile(
    rf"(?<={_LETTER}|\d){_LETTER}|(?<={_LETTER})(?<!{_LETTER}{{4}})(?!\d+\.\d)\d"
)
"""A number may follow a word, as in `Lasix40mg`, and a decimal anything, as in `Hb9.2`."""

_BREAK = r"(?:\r\n|[\n\v\f\x85\u2028]|\r(?!\n))"
_ENDS_ITEM = re.compile(rf"\u2029|{_BREAK}\s*{_BREAK}|{_BREAK}\s*[A-Z][a-z]")
"""A blank line, or a line that opens with a capitalised word."""
_OPENS_ITEM = re.compile(rf"{_BREAK}\s*(?:\w{{1,2}}[.)] |[^:\n\r]*:\Z)")
"""A list's number, or a heading, which the term would end with."""


def stand_alone(tokens: Tokens, runs: I32s) -> NDArray[np.bool_]:
    """For each run of (first token, last token). Most have a space on both sides, and pass."""
    arrays = tokens.codes, ALPHABET.kind, tokens.starts, tokens.gaps
    passes = _are_set_apart(*arrays, runs).view(bool)
    (doubtful,) = (~passes).nonzero()
    if len(doubtful):
        text, (firsts, lasts) = from_codes(tokens.codes), runs[doubtful, :2].T
        places = zip(tokens.starts[firsts].tolist(), tokens.ends[lasts].tolist(), strict=True)
        passes[doubtful] = [_begins(text, *each) and _ends(text, *each) for each in places]
        breaks = (tokens.gaps == NEW_LINE).nonzero()[0]
        is_broken = breaks.searchsorted(firsts, "right") < breaks.searchsorted(lasts, "right")
        for run in doubtful[is_broken & passes[doubtful]].tolist():
            passes[run] = _is_wrapped(text, tokens, *runs[run, :2].tolist())
    return passes


def cross_words(tokens: Tokens, runs: I32s) -> NDArray[np.bool_]:
    """For each run, whether a space leaves a lone syllable at either end that belongs to another
    word: `고 혈압` in `복용하고 혈압은`,
    `위 염` in `위 염증`, and `전 당뇨` in `3년 전 당뇨`."""
    first, last = runs[:, 0], runs[:, 1]
    is_syllable = ALPHABET.kind[tokens.codes[tokens.starts[runs[:, :2]]]] == SYLLABLE
    if not is_syllable.any():
        return is_syllable[:, 0]
    is_parted = tokens.gaps[np.column_stack([np.minimum(first + 1, last), last])] != JOINED
    crosses = (first < last) & (is_syllable & is_parted).any(axis=1)
    if crosses.any():
        firsts = first[crosses]
        before, initial = (tokens.codes[tokens.starts[n]] for n in (firsts - 1, firsts))
        is_ago = (initial == ord("전")) & np.isin(before, to_codes("년월주일달"))
        is_ago &= tokens.gaps[firsts] != NEW_LINE
        crosses[crosses] = is_ago | ~stand_alone(tokens, runs[crosses])
    return crosses


def _begins(text: str, start: int, end: int) -> bool:
    if syllables := _leading_syllables(text[start:end]):
        return bool(_BEGINS[syllables].match(text, start))
    return not _STARTS_INSIDE_WORD.match(text, start)


def _ends(text: str, start: int, end: int) -> bool:
    if syllables := _leading_syllables(text[start:end][::-1]):
        return bool(_ENDS[syllables].match(text, end))
    return not _ENDS_INSIDE_WORD.match(text, end)


def _leading_syllables(text: str) -> int:
    return _SYLLABLES.match(text).end()  # type: ignore[union-attr]


def _is_wrapped(text: str, tokens: Tokens, first: int, last: int) -> bool:
    """For line breaks that the tokenizer did not take for wraps. The term itself is evidence."""
    note = tokens.note_bounds.searchsorted(first, "right")
    start, end = tokens.starts[first], tokens.ends[last]
    is_followed = last + 1 < tokens.note_bounds[note]
    after = text[end : end + 2] if is_followed and text[end] in ".):" else ""
    if after.startswith(":") or last + 2 >= tokens.note_bounds[note]:
        after = after[:1]
    return not (_ENDS_ITEM.search(text, start, end) or _OPENS_ITEM.search(text[start:end] + after))


@kernel
def _are_set_apart(codes: U32, kinds: U8, starts: I32, gaps: U8, runs: I32s) -> U8:
    """Whether each run is on one line, with no letter or digit against either end."""
    apart = np.empty(len(runs), np.uint8)
    for n in range(len(runs)):
        first, last = runs[n, 0], runs[n, 1]
        apart[n] = not (
            _is_in_word(codes, kinds, starts, gaps, first)
            or (last + 1 < len(starts) and _is_in_word(codes, kinds, starts, gaps, last + 1))
        )
        for token in range(first + 1, last + 1):
            apart[n] &= gaps[token] != NEW_LINE
    return apart


@helper
def _is_in_word(codes: U32, kinds: U8, starts: I32, gaps: U8, token: int) -> bool:
    """Whether a token goes on with the word of the token before it."""
    return bool(
        gaps[token] == JOINED
        and min(kinds[codes[starts[token - 1]]], kinds[codes[starts[token]]]) >= SYLLABLE
    )
