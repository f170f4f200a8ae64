"""The codes in the rows of `--always`. They are the user's own word, so they come first."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from picrf._runtime.container import Arrays, prefixed, take, under
from picrf._runtime.jit import I32
from picrf._stages.codes.texts import Texts
from picrf._stages.stage import Header
from picrf._stages.terms.table import TermTable


@dataclass(frozen=True)
class TermCodes:
    table: TermTable
    """The terms that have a code, each for its label."""
    codes: Texts
    code_of: I32
    choices: I32
    """How many codes the list gives each term. It gets the first."""
    are_concept_ids: bool

    def explain(self, term: int) -> list[str]:
        words = [f"its row of the --always list gives it ({self.table.origins[term]})"]
        if (choices := self.choices[term]) > 1:
            words.append(f"the list gives the term {choices} codes, and this is the first")
        return words

    def to_stored(self) -> tuple[Header, Arrays]:
        header, arrays = self.table.to_stored()
        arrays |= {"code_of": self.code_of, "choices": self.choices}
        arrays |= prefixed("codes", self.codes.to_stored())
        return {**header, "concept_ids": self.are_concept_ids}, arrays

    @classmethod
    def from_stored(cls, header: Header, arrays: Arrays) -> Self:
        table = TermTable.from_stored(header, arrays)
        codes = Texts.from_stored(under("codes", arrays), None)
        code_of = take(arrays, "code_of", np.int32, len(table), low=0, high=len(codes))
        choices = take(arrays, "choices", np.int32, len(table), low=1)
        return cls(table, codes, code_of, choices, bool(header["concept_ids"]))
