"""The estimator's arguments: each is honoured, or refused by name."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self, cast

from picrf._errors import PicrfError
from picrf._integrations.estimator.labels import MODEL_TYPES
from picrf._optimize.lbfgs import Settings

_OF_OTHER_ALGORITHMS = (
    "calibration_eta",
    "calibration_rate",
    "calibration_samples",
    "calibration_candidates",
    "calibration_max_trials",
    "pa_type",
    "c",
    "error_sensitive",
    "averaging",
    "variance",
    "gamma",
)
_REFUSED = {
    **dict.fromkeys(_OF_OTHER_ALGORITHMS, "it belongs to an algorithm other than lbfgs"),
    "linesearch": "picrf has one line search",
    "trainer_cls": "picrf does not use python-crfsuite",
}
_MOST_MEMORIES = 1000


@dataclass(frozen=True)
class Arguments:
    model_type: str
    min_freq: float
    all_states: bool
    all_transitions: bool
    settings: Settings

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """Checked, with sklearn-crfsuite's defaults in place of None."""
        if given["algorithm"] is not None and str(given["algorithm"]).lower() != "lbfgs":
            raise PicrfError(
                f"algorithm={given['algorithm']!r} is not supported. Use 'lbfgs', the default."
            )
        for name, reason in _REFUSED.items():
            if given[name] is not None:
                raise PicrfError(f"{name} is not supported: {reason}. Leave it out.")
        if given["keep_tempfiles"]:
            raise PicrfError(
                "keep_tempfiles is not supported: picrf writes no temporary files. "
                "To keep the model, name a file with model_filename."
            )
        if given["model_type"] not in MODEL_TYPES:
            raise PicrfError(
                f"model_type must be one of {', '.join(MODEL_TYPES)}, not {given['model_type']!r}."
            )

        def number(name: str, default: float, lowest: int = 0, highest: float = math.inf) -> Any:
            """A whole number if its default is one."""
            value, kind = default if given[name] is None else given[name], type(default)
            in_range = isinstance(value, Real) and lowest <= cast(float, value) <= min(
                highest, 1e30
            )
            if in_range and (kind is float or value == int(value)):
                return kind(value)
            span = f"of {lowest} or more" if highest == math.inf else f"from {lowest} to {highest}"
            whole = "whole " if kind is int else ""
            raise PicrfError(f"{name} must be a {whole}number {span}, not {value!r}.")

        def switch(name: str) -> bool:
            if given[name] not in (None, False, True):
                raise PicrfError(f"{name} must be True or False, not {given[name]!r}.")
            return bool(given[name])

        settings = Settings(
            c1=number("c1", 0.0),
            c2=number("c2", 1.0),
            max_iterations=number("max_iterations", 0) or None,
            epsilon=number("epsilon", 1e-5),
            delta=number("delta", 1e-5),
            period=number("period", 10),
            memories=number("num_memories", 6, 1, _MOST_MEMORIES),
            max_linesearch=number("max_linesearch", 20, 1),
        )
        return cls(
            given["model_type"],
            number("min_freq", 0.0),
            switch("all_possible_states"),
            switch("all_possible_transitions"),
            settings,
        )
