from typing import Self

from picrf._stages.stage import Stage


class Qualifiers(Stage):
    name = "qualifiers"

    @classmethod
    def from_cues(cls, path: str | None) -> Self:
        """The built-in cues, and over them those of the user's file."""
        raise NotImplementedError
