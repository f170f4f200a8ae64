"""Why two entities are related, in plain words."""

from collections.abc import Sequence
from textwrap import shorten

from picrf._stages.relations.features import Group
from picrf._stages.spans import Spans
from picrf._stages.stage import Reason
from picrf._text.tokens import Tokens

_LONGEST_QUOTE = 60


def reasons(
    label: str,
    tokens: Tokens,
    spans: Spans,
    pair: Sequence[int],
    stand_in: Sequence[int],
    weights: Sequence[float],
) -> list[Reason]:
    """A reason for each `Group`, whose `weights` these are. The most favourable is first."""
    source, target = stand_in

    def quote(first: int, last: int) -> str:
        start, end = tokens.offsets([first], [last])
        text = tokens.text[start[0] : min(end[0], start[0] + 2 * _LONGEST_QUOTE)]
        return f'"{shorten(text, _LONGEST_QUOTE, placeholder=" ...")}"'

    of_source, of_target = (quote(spans.first[row], spans.last[row]) for row in (source, target))
    source_type, target_type = (spans.types[spans.type[row]] for row in (source, target))
    left, right = sorted([source, target])
    start, stop = spans.last[left] + 1, spans.first[right]
    gap = max(stop - start, 0)
    side = "overlapping" if stop < start else "before" if source == left else "after"
    words = {
        Group.TYPES: f"their types: {source_type} {side} {target_type}",
        Group.DISTANCE: (
            f"they are {_counted(gap, 'token', 'tokens')} apart" if gap else "they are side by side"
        ),
        Group.WORDS_BETWEEN: f"{quote(start, stop - 1) if gap else 'nothing'} between them",
        Group.OTHER_ENTITIES: (
            f"{_counted(right - left - 1, 'entity', 'entities')} between them, and any nearby"
        ),
        Group.OWN_WORDS: f"the words {of_source} and {of_target} themselves",
        Group.WORDS_AROUND: "the words and brackets around the two",
    }
    about = f"{label} to {quote(spans.first[pair[1]], spans.last[pair[1]])}"
    ranked = sorted(Group, key=lambda group: -weights[group])
    found = [Reason(about, words[group], weights[group]) for group in ranked]
    if tuple(pair) != (source, target):
        panel = f"they pair off in two lists, and are judged as {of_source} and {of_target} are"
        found.insert(0, Reason(about, panel))
    return found


def _counted(number: int, one: str, several: str) -> str:
    return f"{number:,} {one if number == 1 else several}" if number else f"no {one}"
