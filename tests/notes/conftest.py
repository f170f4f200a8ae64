from functools import partial

import pytest
from running import demo_model, run


@pytest.fixture(scope="session")
def model_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "demo.picrf"
    demo_model().save(path)
    return path


@pytest.fixture
def tag(model_path, tmp_path, monkeypatch):
    """`picrf tag MODEL`, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return partial(run, "tag", model_path)
