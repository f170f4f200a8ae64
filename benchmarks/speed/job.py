"""The process of one job. It prints the job's figures as JSON."""

import gc
import json
import sys
import time
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.corpora import Inputs

Figures = dict[str, Any]


@dataclass(frozen=True)
class Run(Inputs):
    launched: float = 0.0
    """When this process was started, by `time.time`."""


def _megabytes(name: str) -> float:
    """From Linux's own account, since `getrusage` also counts the parent's peak."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[name].split()[0]) * 1024 / 1e6


class Meter:
    """Measures from when it is made, which is after imports and warming up."""

    def __init__(self) -> None:
        gc.collect()  # Or the first full pass over what imports made would fall in the work.
        Path("/proc/self/clear_refs").write_text("5")  # Forget the peak so far.
        self._resident = _megabytes("VmRSS")
        self._began = time.perf_counter()

    def read(self) -> Figures:
        seconds, peak = time.perf_counter() - self._began, _megabytes("VmHWM")
        return {"seconds": seconds, "peak": peak, "memory": peak - self._resident}


def main() -> None:
    name, arguments, data, folder, quick, launched = json.loads(sys.argv[1])
    module, function = name.split(".")
    job = getattr(import_module(f"benchmarks.speed.{module}"), function)
    print(json.dumps(job(Run(Path(data), Path(folder), quick, launched), *arguments)))


if __name__ == "__main__":
    main()
