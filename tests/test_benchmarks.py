import sys

import pytest

from benchmarks.speed import ours
from benchmarks.speed.job import Run


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks read /proc")
def test_the_tighter_run_goes_further(data, tmp_path):
    run = Run(data, tmp_path, quick=True)
    usual, tight = (ours.optimise(run, "columns/bc5cdr", 1, tighter) for tighter in (1, 100))
    assert tight["iterations"] > usual["iterations"]
    assert tight["loss"] < usual["loss"] < 1.001 * tight["loss"]
