"""How far a cue reaches within its sentence: one pass from the left, and one from the right.

A set of qualifiers is an integer's bits. Where cues disagree about a qualifier, the nearest wins.
"""

import numpy as np

from picrf._runtime.jit import I32, I32s, helper, kernel
from picrf._stages.qualifiers.roles import LEADING_ANSWER, WITHIN_ANSWER
from picrf._stages.qualifiers.table import (
    AHEAD,
    ALLERGY,
    ANSWER,
    ASIDE,
    BACKWARD,
    BEHIND,
    CLAUSE,
    CONDITION,
    COUNT,
    ENTITY,
    EVERY,
    FAMILY,
    FILLER,
    FORWARD,
    HISTORICAL,
    IGNORE,
    LATE_STOP,
    LINK,
    NEGATED,
    NEXT,
    OR,
    PREVIOUS,
    RESULT,
    SERIES,
    STOP,
    TOPIC,
    UNCERTAIN,
    VERB,
    WORD,
    Cues,
)
from picrf._stages.qualifiers.units import (
    CLOSE,
    COLON,
    COMMA,
    OPEN,
    SENTENCE,
    SLASH,
    Text,
    Units,
    has,
)
from picrf._stages.qualifiers.verdicts import Verdicts, decide, open_scope
from picrf._text.alphabet import DIGIT, SYLLABLE, SYMBOL
from picrf._text.tokenizer import JOINED

_ASSERTION = NEGATED | UNCERTAIN
_MOST_WORDS = 6
"""How many other words in a row negation and doubt reach over. The rest reach over twice that."""
_SILENT = 1 << FILLER | 1 << TOPIC | 1 << WITHIN_ANSWER
_BEHIND = BEHIND | 1 << ANSWER


@kernel
def apply_forward(units: Units, cues: Cues, spans: I32s, verdicts: Verdicts) -> I32:
    """Returns, for each row, the qualifiers whose cue stands in the entity's own list item."""
    causes, outer_causes = np.zeros(COUNT, np.int32), np.zeros(COUNT, np.int32)
    near, near_causes = 0, np.zeros(COUNT, np.int32)
    firm = np.zeros(len(verdicts.headings), np.int32)
    # Of the scopes that are open: those still in their first list item, those that have passed a
    # word or an entity, those that have reached an entity, and those that wait out an aside.
    reach = fresh = started = reached = paused = words = 0
    outer, is_after_comma = -1, False
    typed = last_type = last_near = 0
    for unit in range(len(units.first) - 1):
        cue, scopes = units.cue[unit], units.scopes[unit]
        if units.gap[unit] >= SENTENCE or units.heading[unit] != WORD:
            reach, near, last_near, outer = 0, 0, 0, -1
        if not (reach or near or last_near or scopes & (AHEAD | 1 << LEADING_ANSWER)) and outer < 0:
            if units.character[unit] == OPEN:
                outer = 0
            continue
        if cue == ENTITY:
            if _opens_a_clause(units, unit):
                reach &= ~(_ASSERTION & ~fresh)
            row = units.row[unit]
            if spans[row, 2] != last_type:
                reach &= ~(typed & reached & ~fresh)
            last_type, last_near = spans[row, 2], near
            decide(verdicts, row, causes, reach & ~paused)
            decide(verdicts, row, near_causes, near)
            firm[row] = reach & fresh & ~paused & ~FAMILY | near
            started, reached, near, words, is_after_comma = EVERY, EVERY, 0, 0, False
            continue
        if scopes >> WITHIN_ANSWER & 1:
            continue
        if units.character[unit] == OPEN and outer < 0:
            outer = reach
            outer_causes[:] = causes
        elif units.character[unit] == CLOSE and outer >= 0:
            reach, outer = outer, -1
            causes[:] = outer_causes

        reach &= ~_meaning(units, cues, unit, STOP)
        reach &= ~(_meaning(units, cues, unit, LATE_STOP) & started)
        paused |= _meaning(units, cues, unit, ASIDE) & started
        carried, last_near = last_near, 0
        if scopes & (1 << FORWARD | 1 << SERIES):
            meaning = _meaning(units, cues, unit, FORWARD) | _meaning(units, cues, unit, SERIES)
            if is_after_comma:  # `no fever, possible pneumonia`
                reach &= ~(_ASSERTION | ALLERGY | (HISTORICAL if meaning & NEGATED else 0))
            opened, near = open_scope(causes, unit, meaning), near & ~FAMILY
            typed = typed | opened if scopes >> SERIES & 1 else typed & ~opened
            reach, fresh, paused = reach | opened, fresh | opened, paused & ~opened
            started, reached, words, is_after_comma = started & ~opened, reached & ~opened, 0, False
        elif scopes >> NEXT & 1:
            near |= open_scope(near_causes, unit, cues.meanings[cue, NEXT])
        elif scopes >> LEADING_ANSWER & 1:
            near = open_scope(near_causes, unit, cues.meanings[cue, ANSWER])
        elif scopes >> LINK & 1:
            if units.character[unit] == COMMA:
                reach, fresh = reach & ~(typed & ~reached), fresh & ~started
                started = EVERY
            fresh, near, paused, words = fresh & ~reached, 0, 0, 0
            if scopes >> OR & 1:  # `present` affirms nothing in `no rash or edema is present`.
                fresh, near = fresh | reach & _ASSERTION, carried
            is_after_comma = units.character[unit] == COMMA
        elif scopes >> IGNORE & 1:
            reach, near = reach & ~_ASSERTION, 0
        elif units.kind[unit] == SYLLABLE and not scopes & _SILENT:
            # In Korean the word after an entity says what holds of it, and so ends the phrase.
            reach, near, is_after_comma = reach & ~(reached & ~FAMILY), 0, False
            words += units.gap[unit] != JOINED
        elif _is_word(units, unit) or scopes & _BEHIND:
            started, near, words, is_after_comma = EVERY, 0, words + 1, False
        if words > _MOST_WORDS:
            reach &= ~_ASSERTION if words <= 2 * _MOST_WORDS else 0
    return firm


@helper
def _opens_a_clause(units: Units, entity: int) -> bool:
    """By a verb, or a value of its own as in `no melena, Hb 9.2`. A number that a word follows
    is no value: `no fever, chills 3 days ago`."""
    after = entity + 1
    if units.gap[after] >= SENTENCE:
        return False
    if units.kind[after] == DIGIT and units.gap[after] != JOINED and units.cue[after] == WORD:
        return bool(units.kind[after + 1] == SYMBOL or units.gap[after + 1] >= SENTENCE)
    return has(units, after, VERB)


@kernel
def apply_backward(
    text: Text, units: Units, cues: Cues, spans: I32s, firm: I32, verdicts: Verdicts
) -> None:
    """A predicate speaks of the heads of the list before it. So an entity is reached if nothing
    but fillers lies between it and the cue or the next link: `두통 없음`, but not `두통 변화 없음`.
    The first entity that is not reached ends the scope."""
    causes, outer_causes = np.zeros(COUNT, np.int32), np.zeros(COUNT, np.int32)
    # Of the scopes that are open: those that pass over words, and those that keep to one type.
    reach = loose = typed = signs = slashes = 0
    answer = last_type = outer = -1
    is_blocked = is_linked = is_touching = seeks_topic = was_blocked = is_answer = False
    for unit in range(len(units.first) - 2, -1, -1):
        cue, scopes, character = units.cue[unit], units.scopes[unit], units.character[unit]
        if units.gap[unit + 1] >= SENTENCE or units.heading[unit + 1] != WORD:
            reach, outer = 0, -1
        if scopes & _BEHIND:
            is_alone = last_type < 0 and not is_linked  # `폐렴 의심 소견 없음`
            kept = 0 if is_blocked else EVERY if is_alone else loose if is_linked else 0
            reach &= kept | loose & FAMILY
            reach &= ~_meaning(units, cues, unit, STOP)
            for scope in (BACKWARD, PREVIOUS, CLAUSE, CONDITION, ANSWER):
                opened = open_scope(causes, unit, _meaning(units, cues, unit, scope))
                reach |= opened
                loose = loose | opened if scope in (CLAUSE, CONDITION) else loose & ~opened
                typed = typed | opened if scope in (PREVIOUS, ANSWER) else typed & ~opened
            answer, slashes, last_type = unit, 0, -1
            signs = _signs(units, unit) if scopes >> ANSWER & 1 else 0
            is_blocked = is_linked = seeks_topic = False
            is_answer = has(units, unit, ANSWER) or units.character[unit - 1] == COLON
        elif not reach and outer < 0:
            continue
        elif cue == ENTITY:
            row = units.row[unit]
            if seeks_topic and not has(units, unit + 1, TOPIC):
                continue
            is_same, is_blocked = spans[row, 2] == last_type, is_blocked and not seeks_topic
            reach &= loose if is_blocked else EVERY
            if last_type >= 0 and not is_linked:
                reach &= ~typed if is_touching and is_same else 0
            elif last_type >= 0 and not is_same and units.character[unit + 1] != SLASH:
                reach &= ~typed
            said = reach
            if reach and signs > 1:
                items = _items(text, units, unit, slashes == 0, signs)
                said = _read_signs(units, cues, answer, slashes, items, causes)
                slashes += items - 1
            decide(verdicts, row, causes, said & ~firm[row])
            reach &= ~(firm[row] & NEGATED)
            last_type, is_touching = spans[row, 2], True
            is_blocked = is_linked = seeks_topic = False
            continue
        elif scopes >> WITHIN_ANSWER & 1:
            pass
        elif character == CLOSE and outer < 0:
            outer, was_blocked = reach, is_blocked
            outer_causes[:] = causes
        elif character == OPEN and outer >= 0:
            reach, outer, is_blocked, is_linked = outer, -1, was_blocked, True
            causes[:] = outer_causes
        elif character == OPEN:
            reach = reach if last_type < 0 else 0
        elif scopes & (1 << IGNORE | 1 << RESULT) or (character == COLON and last_type >= 0):
            reach = 0
        elif scopes & AHEAD and last_type >= 0:
            reach &= loose
        elif scopes >> STOP & 1 and not scopes >> LINK & 1:
            reach &= ~cues.meanings[cue, STOP]
            is_blocked |= not scopes & _SILENT
        elif scopes >> LINK & 1:
            if units.kind[unit] == SYLLABLE:
                reach &= ~_meaning(units, cues, unit, STOP)
            if is_answer and is_blocked and last_type < 0 and character == COMMA:
                reach = 0  # `기침, 식욕 (-)` is about a word that is no entity.
            is_blocked, is_linked, slashes = False, True, slashes + (character in (SLASH, COMMA))
            reach = 0 if seeks_topic and character == COMMA else reach
        elif scopes >> ASIDE & 1 and units.kind[unit] == SYLLABLE:
            seeks_topic |= last_type < 0 and not (is_blocked or is_linked)  # `결석은 CT상 안 보임`
            is_blocked = is_blocked or not scopes & _SILENT
        elif not scopes & _SILENT and _is_word(units, unit):
            is_blocked = True
        is_touching = False


@helper
def _meaning(units: Units, cues: Cues, unit: int, scope: int) -> int:
    return int(cues.meanings[units.cue[unit], scope]) if has(units, unit, scope) else 0


@helper
def _is_word(units: Units, unit: int) -> bool:
    return not (units.kind[unit] in (SYMBOL, DIGIT) or units.scopes[unit] & _SILENT)


@helper
def _signs(units: Units, answer: int) -> int:
    """How many an answer has. The others follow the first, each after a slash or a comma."""
    count = 1
    while has(units, answer + 2 * count - 1, WITHIN_ANSWER) and (
        units.character[answer + 2 * count - 1] in (SLASH, COMMA)
    ):
        count += 1
    return count


@helper
def _read_signs(units: Units, cues: Cues, answer: int, after: int, own: int, causes: I32) -> int:
    """Open the scope of the signs of an entity that is `own` items of a list, with `after` more
    after it. Its signs must agree, as those of `[N/V] (-/-)` do."""
    stop = _signs(units, answer) - after
    meaning = -1 if stop > 0 else 0
    for sign in range(max(stop - own, 0), stop):
        meaning &= cues.meanings[units.cue[answer + 2 * sign], ANSWER]
    return open_scope(causes, answer + 2 * max(stop - 1, 0), meaning)


@helper
def _items(text: Text, units: Units, unit: int, is_last: bool, signs: int) -> int:
    """How many signs are an entity's. One that is in no list has them all: `rales (-/-)`."""
    is_listed = units.gap[unit] < SENTENCE and (
        units.character[unit - 1] == SLASH
        or (units.character[unit - 1] == COMMA and unit > 1 and units.cue[unit - 2] == ENTITY)
    )
    items = 1
    for token in range(units.first[unit], units.first[unit + 1]):
        items += text.characters[token] == SLASH
    return signs if is_last and not is_listed else items
