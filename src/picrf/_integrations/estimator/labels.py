"""Users' labels, which are any strings, as a state graph."""

import re
from collections.abc import Sequence

from picrf._crf.graph import Graph, State, build_graph
from picrf._crf.tags import Tag
from picrf._errors import PicrfError

MODEL_TYPES = ("first-order", "second-order", "precursor")
MOST_LABELS = 999

_POSITION = re.compile(r"\A[BIESLU]-")


def graph_of(model_type: str, labels: Sequence[str]) -> Graph:
    """Any label may follow any other."""
    if len(labels) > MOST_LABELS:
        raise PicrfError(
            f"y has {len(labels):,} distinct labels, and the limit is {MOST_LABELS}. "
            "Check that it holds labels, not words."
        )
    if model_type == "precursor" and "O" not in labels:
        raise PicrfError(
            'model_type="precursor" needs the outside label O, which y lacks. '
            'Rename the outside label to O, or use model_type="first-order".'
        )
    # A type goes by the name of the outside state that it induces.
    tags = [Tag(each, None if each == "O" else _POSITION.sub("", each) + "[O]+") for each in labels]
    return build_graph(model_type, tags, lambda before, after: True)


def state_name(model_type: str, state: State) -> str:
    assert state.tag
    if isinstance(state.memory, Tag):
        return f"{state.memory.letter} {state.tag.letter}"
    if model_type == "precursor" and state.tag.type is None:
        return str(state.memory or "[O]+")
    return state.tag.letter
