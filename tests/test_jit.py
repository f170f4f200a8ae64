import subprocess
import sys
from pathlib import Path

import picrf
from picrf import _jit


def test_the_first_run_compiles_every_module_that_has_a_kernel():
    root = Path(picrf.__file__).parent
    with_kernels = {
        ".".join(path.relative_to(root).with_suffix("").parts)
        for path in root.rglob("*.py")
        if {"@kernel", "@summing_kernel"} & set(path.read_text("utf-8").splitlines())
    }
    assert with_kernels == set(_jit._KERNEL_MODULES)


def test_the_second_compiler_succeeds_and_imports_nothing_from_the_working_folder(
    tmp_path, monkeypatch
):
    (tmp_path / "numba.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [folder for folder in sys.path if folder])
    monkeypatch.setattr(_jit, "thread_count", lambda threads: 2)
    started = []

    def start(*arguments, **named):
        started.append(subprocess.Popen(*arguments, **named))
        return started[0]

    monkeypatch.setattr(_jit, "Popen", start)
    with _jit._second_compiler():
        assert started[0].wait() == 0


def test_no_second_compiler_starts_where_the_executable_is_the_users_program(tmp_path, monkeypatch):
    started = []
    monkeypatch.setattr(sys, "executable", str(tmp_path / "uwsgi"))
    monkeypatch.setattr(_jit, "thread_count", lambda threads: 2)
    monkeypatch.setattr(_jit, "Popen", lambda *arguments, **named: started.append(arguments))
    with _jit._second_compiler():
        assert not started
