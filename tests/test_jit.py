import os
import shutil
import subprocess
import sys
from pathlib import Path

import picrf
from picrf import _jit


def test_the_first_run_compiles_every_module_that_has_a_kernel():
    root = Path(picrf.__file__).parent
    with_kernels = {
        ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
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


def test_an_upgrade_that_changes_only_another_files_helper_compiles_afresh(tmp_path):
    package = tmp_path / "picrf"
    shutil.copytree(Path(picrf.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    script = """
import numpy as np
from picrf import _jit
from picrf._features.lexicon import _span_keys
_jit._compile_all = lambda: print("compiled")
print(_span_keys(np.ones(2, np.uint64), np.array([[0, 1, 0]], np.int32))[0, 0])
"""

    def run():
        environment = {**os.environ, "PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", script], env=environment).split()

    _, key = run()
    assert run() == [key]
    hashing = package / "_features" / "hashing.py"
    hashing.write_text(hashing.read_text("utf-8").replace("0x100000001B3", "0x1B3"), "utf-8")
    assert run()[-1] != key
