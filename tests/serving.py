"""A real `picrf serve` on a free port of loopback."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def serving(model_path, log=None, *, program=("-m", "picrf"), **env):
    """Gives its URL. Once it has stopped, all that it printed is added to the list `log`."""
    process = subprocess.Popen(
        [sys.executable, *program, "serve", str(model_path), "--port", "0"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env={**os.environ, "PICRF_TOKEN": "", **env},
    )
    printed = ""
    try:
        while not (url := re.search(r"http://127\.0\.0\.1:\d+", printed)):
            line = process.stdout.readline()
            assert line, printed
            printed += line
        yield url[0]
    finally:
        process.terminate()
        printed += process.communicate()[0]
        if log is not None:
            log.append(printed)
