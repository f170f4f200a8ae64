import os
import stat
import subprocess
import sys

import pytest

from picrf import PicrfError
from picrf._files import replacing

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


def write(path, content=b"new"):
    with replacing(path) as file:
        file.write(content)


def test_the_earlier_file_stays_until_the_new_one_is_whole(tmp_path):
    target = tmp_path / "out"
    target.write_bytes(b"old")
    with replacing(target) as file:
        file.write(b"new")
        file.flush()
        assert target.read_bytes() == b"old"
        assert [path.read_bytes() for path in tmp_path.glob("out.*.partial")] == [b"new"]
    assert target.read_bytes() == b"new"
    assert list(tmp_path.iterdir()) == [target]


def test_a_failure_leaves_only_the_earlier_file(tmp_path):
    target = tmp_path / "out"
    target.write_bytes(b"old")
    with pytest.raises(TypeError):
        write(target, "not bytes")
    assert target.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [target]


def test_of_two_writers_the_later_to_finish_wins_whole(tmp_path):
    target = tmp_path / "out"
    with replacing(target) as slow:
        slow.write(b"slow ")
        slow.flush()
        write(target, b"the quick one")
        assert target.read_bytes() == b"the quick one"
        slow.write(b"one")
    assert target.read_bytes() == b"slow one"


@pytest.mark.parametrize("name", ["missing/out", "."])
def test_a_target_that_cannot_be_a_file_is_named(tmp_path, name):
    with pytest.raises(PicrfError, match="cannot be written"):
        write(tmp_path / name)
    assert not list(tmp_path.iterdir())


@posix
def test_a_private_file_stays_private_even_while_partial(tmp_path):
    target = tmp_path / "out"
    target.touch(mode=0o600)
    with replacing(target) as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


@posix
def test_a_link_is_kept_and_its_file_replaced(tmp_path):
    (tmp_path / "link").symlink_to("real")
    write(tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_bytes() == b"new"


@posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(pipe)
        assert reader.read() == b"new"
    assert pipe.is_fifo()


@posix
def test_standard_output_that_appends_to_a_file_still_appends(tmp_path):
    log = tmp_path / "log"
    log.write_bytes(b"old ")
    script = (
        "from picrf._files import replacing\nwith replacing('/dev/stdout') as f: f.write(b'new')"
    )
    with log.open("ab") as output:
        subprocess.run([sys.executable, "-c", script], stdout=output, check=True)
    assert log.read_bytes() == b"old new"
