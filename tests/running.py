"""The command line, run inside the tests' own process, which spares importing Numba again."""

import io
import json
import sys
from functools import cache
from typing import NamedTuple
from unittest.mock import patch

import picrf
from picrf._cli import main
from picrf._demo import training_notes
from picrf._progress import log


class Result(NamedTuple):
    out: bytes
    err: str
    failed: bool

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


def run(*arguments, stdin=b"", fails=False):
    """It must succeed or, with `fails=True`, end in one clean error. `None` allows either."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    given = io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin)))
    argv, level, code = ["picrf", *map(str, arguments)], log.level, None
    with (
        patch.multiple(sys, argv=argv, stdin=given, stdout=out, stderr=err),
        patch.object(log, "handlers", []),
    ):
        try:
            main()
        except SystemExit as exit:
            code = exit.code
        finally:
            log.setLevel(level)
    messages = err.buffer.getvalue().decode() + (code if isinstance(code, str) else "")
    assert "a fault in picrf" not in messages
    assert fails in (None, bool(code)), messages
    return Result(out.buffer.getvalue(), messages, bool(code))


@cache
def demo_model():
    return picrf.train(training_notes(), threads=1)
