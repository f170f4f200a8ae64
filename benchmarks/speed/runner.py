"""Running jobs in turn, each in a fresh process, and keeping their figures in a file."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.corpora import Inputs
from benchmarks.speed.job import Figures
from benchmarks.speed.lines import Job, Line
from picrf._files import replacing

Results = dict[str, list[Figures]]

_ROOT = Path(__file__).resolve().parents[2]
_ONE_BLAS_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
_KEEP_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}  # Or each launch may compile Numba's source.


def saved_results(folder: Path) -> Results:
    path = folder / "results.json"
    return json.loads(path.read_text("utf-8")) if path.exists() else {}


@dataclass
class Runner:
    inputs: Inputs
    repeats: int
    slow_repeats: int
    peers: str
    """`run` them, `reuse` their saved figures where there are any, or `skip` them."""
    failed: set[Job] = field(default_factory=set)
    _seen: set[Job] = field(default_factory=set)

    def run(self, lines: Iterable[Line]) -> None:
        """Each job that this runner has not yet run. The sides take turns, repeat by repeat."""
        named = [job for line in lines for job in (line.ours, line.other) if job]
        results, due = saved_results(self.inputs.folder), []
        for job in [*(needed for each in named for needed in each.needs), *named]:
            skipped = self.peers == "skip" and any(each.peer for each in (job, *job.needs))
            reused = self.peers == "reuse" and job.peer and results.get(str(job))
            if job not in self._seen and not skipped and not reused:
                self._seen.add(job)
                results.pop(str(job), None)
                due.append(job)
        for repeat in range(max(self.repeats, self.slow_repeats)):
            for job in due:
                wanted = repeat < (self.slow_repeats if job.slow else self.repeats)
                if wanted and (figures := self.once(job)) is not None:
                    results.setdefault(str(job), []).append(figures)
                with replacing(self.inputs.folder / "results.json") as file:
                    file.write(json.dumps(results, indent=1).encode())

    def once(self, job: Job) -> Figures | None:
        if self.failed & {job, *job.needs}:
            return None
        inputs, began = self.inputs, time.time()
        order = [job.function, job.arguments, str(inputs.data), str(inputs.folder), inputs.quick]
        result = subprocess.run(
            [sys.executable, "-m", "benchmarks.speed.job", json.dumps([*order, began])],
            cwd=_ROOT,
            env=os.environ | _ONE_BLAS_THREAD | _KEEP_BYTECODE,
            capture_output=True,
            encoding="utf-8",
        )
        if result.returncode:
            self.failed.add(job)
            print(f"{job} failed:\n{result.stderr}", file=sys.stderr)
            return None
        figures: Figures = json.loads(result.stdout)
        shown = (f"{name} {value:.6g}" for name, value in figures.items() if name != "tags")
        print(f"[{time.time() - began:4.0f} s] {job}", *shown, sep="  ", file=sys.stderr)
        return figures
