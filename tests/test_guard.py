import os
from pathlib import Path

import pytest

from picrf import PicrfError
from picrf._guard import refuse_overwriting

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nested = ("corpus/ward/c.txt", "i2b2/concept/d.con", "i2b2/txt/d.txt")
    for name in ("a.csv", "old.csv", "b.ann", "b.txt", "new.partial", *nested):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(name)


@pytest.mark.parametrize(
    ("outputs", "inputs", "message"),
    [
        (["corpus/../a.csv"], [None, "a.csv"], "already reads"),
        (["b.txt"], ["b.ann"], "already reads"),
        (["b.ann"], ["b.txt"], "already reads"),
        (["i2b2/txt/d.txt"], ["i2b2/concept"], "is part of"),
        (["i2b2/txt/d.txt"], ["i2b2/concept/d.con"], "is part of"),
        (["corpus"], ["corpus/ward/c.txt"], "already reads"),
        (["new"], ["new.partial"], "already reads"),
        (["new", "./new"], [], "already reads or writes"),
        (["corpus/ward/c.txt"], ["corpus"], "is part of corpus"),
        (["corpus/ward"], ["corpus"], "is part of corpus"),
        (["missing/out"], [], "cannot be written"),
        (["a.csv/out"], [], "cannot be written"),
        (["n" * 300], [], "cannot be written"),
    ],
)
def test_an_unsafe_output_is_refused(outputs, inputs, message):
    with pytest.raises(PicrfError, match=message):
        refuse_overwriting(outputs, inputs, folders=True)


def test_safe_outputs_pass_and_nothing_is_left_behind():
    before = sorted(Path().rglob("*"))
    outputs = ["old.csv", None, "corpus/new.csv", os.devnull, os.devnull]
    refuse_overwriting(outputs, ["a.csv", "corpus", "-", "missing"])
    assert sorted(Path().rglob("*")) == before


def test_a_folder_is_an_output_only_where_one_is_expected():
    refuse_overwriting(["corpus"], ["a.csv"], folders=True)
    with pytest.raises(PicrfError, match="is a folder"):
        refuse_overwriting(["corpus"], ["a.csv"])


@posix
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_links_do_not_fool_it(link):
    link(Path("a.csv").resolve(), "corpus/linked.csv")
    for output, input in [("corpus/linked.csv", "a.csv"), ("a.csv", "corpus")]:
        with pytest.raises(PicrfError, match="reads"):
            refuse_overwriting([output], [input])


def test_standard_input_may_be_a_file(monkeypatch):
    with Path("a.csv").open() as file:
        monkeypatch.setattr("sys.stdin", file)
        with pytest.raises(PicrfError, match="already reads"):
            refuse_overwriting(["a.csv"], ["-"])


def test_an_earlier_output_may_be_replaced_unless_it_is_named_as_an_input():
    path = "corpus/ward/c.txt"
    refuse_overwriting([path], ["corpus"], is_earlier_output=lambda path: True)
    with pytest.raises(PicrfError, match="already reads"):
        refuse_overwriting([path], ["corpus", path], is_earlier_output=lambda path: True)
