import os
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest

import picrf
from picrf._runtime import compiling, jit, kernel_cache


def test_compiling_everything_reaches_every_kernel():
    sources = [path.read_text("utf-8") for path in Path(picrf.__file__).parent.rglob("*.py")]
    lines = [line for source in sources for line in source.splitlines()]
    jit.compile_all()
    ready = [each for some in jit._kernels.values() for each in some if each.cache_info().currsize]
    assert len(ready) == lines.count("@kernel") + lines.count("@summing_kernel")


def test_tagging_imports_no_optimiser():
    script = "import picrf, sys; picrf.load(sys.argv[1]).tag('fever'); print(*sys.modules)"
    model = Path(__file__).parent / "model" / "saved" / "format-2.picrf"
    imported = subprocess.check_output([sys.executable, "-c", script, model], text=True).split()
    assert "picrf._crf.candidates" in imported
    assert not {"picrf._optimize.lbfgs", "picrf._crf.stochastic", "picrf._crf.batches"} & {
        *imported
    }


@pytest.fixture
def started(started, monkeypatch):
    """As on a machine with a second core."""
    monkeypatch.setattr(compiling, "thread_count", lambda threads: 2)
    return started


def test_the_second_compiler_succeeds_and_imports_nothing_from_the_working_folder(
    tmp_path, monkeypatch, started
):
    (tmp_path / "numba.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [folder for folder in sys.path if folder])
    compiler = compiling.SecondCompiler()
    for _ in range(2):
        compiler.work_on(["picrf._runtime.hashing"])
    assert [process.wait() for process in started] == [0]


def test_no_second_compiler_starts_where_the_executable_is_the_users_program(
    tmp_path, monkeypatch, started
):
    (tmp_path / "uwsgi").symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "uwsgi"))
    compiling.SecondCompiler().work_on(["picrf._runtime.hashing"])
    assert not started


def with_a_hole(data):
    third = len(data) // 3
    return data[:third] + bytes(third) + data[2 * third :]


def test_a_kernel_is_compiled_again_when_its_code_or_its_cache_changes_and_only_then(tmp_path):
    (tmp_path / "helpers.py").write_text("""
from picrf._runtime.jit import helper
FACTOR = 2
@helper
def scaled(number):
    "The old words."
    return FACTOR * number
""")
    (tmp_path / "kernels.py").write_text("""
from helpers import scaled
from picrf._runtime import jit
@jit.kernel
def next_scaled(number: int):
    return scaled(number + 1)
jit.announce = lambda module: print("compiled", end=" ")
print(next_scaled(1), end="")
""")

    def run_after(file, old, new):
        (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
        command = [sys.executable, "-B", tmp_path / "kernels.py"]
        return subprocess.check_output(command, env=environment, text=True)

    assert run_after("kernels.py", "", "") == "compiled 4"
    assert run_after("kernels.py", "@jit", "# A comment.\n@jit") == "4"
    assert run_after("helpers.py", "old words", "new words") == "4"
    assert run_after("helpers.py", "FACTOR = 2", "FACTOR = 3") == "compiled 6"
    assert run_after("helpers.py", "FACTOR *", "FACTOR +") == "compiled 5"
    for suffix, damage in product(("nbc", "nbi"), (lambda data: b"", with_a_hole)):
        for file in tmp_path.rglob(f"*.{suffix}"):
            file.write_bytes(damage(file.read_bytes()))
        assert run_after("kernels.py", "", "") == "compiled 5"
    assert run_after("kernels.py", "", "") == "5"


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("LANES = 16", "# A comment.\nLANES = 16", True),
        ("SIMD: a vector", "SIMD: one\nvector", True),
        ("The sum of the lanes", "The lanes' sum", True),
        ("builder.fadd(", "builder.fsub(", False),
        ("align=4", "align=8", False),
    ],
)
def test_only_the_code_of_the_simd_operations_counts(old, new, same, tmp_path):
    source, edited = kernel_cache._SIMD.read_text("utf-8"), tmp_path / "simd.py"
    assert old in source
    edited.write_text(source.replace(old, new), "utf-8")
    facts = kernel_cache._module_facts
    assert (facts(edited) == facts(kernel_cache._SIMD)) == same
