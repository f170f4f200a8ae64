import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "data" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def data():
    """The folder of public corpora beside the checkout."""
    if not DATA.is_dir():
        pytest.skip("the public corpora are not beside this checkout")
    return DATA


@pytest.fixture(scope="session")
def cli():
    """Run `picrf` as a process. It must succeed, or with `fails=True` give one clean error."""

    def run(*arguments, fails=False, env=None, **more):
        result = subprocess.run(
            [sys.executable, "-m", "picrf", *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            env={**os.environ, **(env or {})},
            **more,
        )
        assert "Traceback" not in result.stderr
        assert "a fault in picrf" not in result.stderr
        assert (result.returncode != 0) == fails, result.stderr
        return result

    return run


@pytest.fixture
def started(monkeypatch):
    """The processes that picrf starts: workers, and the second compiler."""
    processes = []

    def start(*arguments, **named):
        processes.append(subprocess.Popen(*arguments, **named))
        return processes[-1]

    monkeypatch.setattr("picrf._runtime.processes.Popen", start)
    return processes
