"""Many strings as two flat arrays, which a model's file can hold and need not decode."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from picrf._runtime.container import Arrays, take, take_bounds
from picrf._runtime.jit import I32, U8


@dataclass(frozen=True)
class Texts:
    utf8: U8
    bounds: I32

    @classmethod
    def of(cls, strings: Sequence[str]) -> Self:
        encoded = [string.encode(errors="replace") for string in strings]
        bounds = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, n: int) -> str:
        return str(self.utf8.data[self.bounds[n] : self.bounds[n + 1]], errors="replace")

    def pick(self, numbers: I32) -> list[str]:
        data = self.utf8.data
        spans = zip(self.bounds[numbers].tolist(), self.bounds[numbers + 1].tolist(), strict=True)
        return [str(data[start:end], errors="replace") for start, end in spans]

    def tolist(self) -> list[str]:
        data = self.utf8.data
        return [str(data[a:b], errors="replace") for a, b in pairwise(self.bounds.tolist())]

    def to_stored(self) -> Arrays:
        return {"utf8": self.utf8, "bounds": self.bounds}

    @classmethod
    def from_stored(cls, arrays: Arrays, count: int | None) -> Self:
        utf8 = take(arrays, "utf8", np.uint8, None)
        return cls(utf8, take_bounds(arrays, "bounds", count, len(utf8)))
