"""Temporary files are cleared once their writer is dead, and a partial result replaces nothing."""

import subprocess
import sys

import pytest

from ludogym.envs._io.outputs import partial_result_path
from ludogym.envs._io.scratch import scratch
from ludogym.envs._io.writing import replacing, write_atomically

WRITER = """
import sys
from pathlib import Path
from ludogym.envs._io.scratch import scratch
from ludogym.envs._io.writing import replacing
with replacing("data.npz"), scratch(Path("run")) as folder:
    folder.mkdir()
    (folder / "checkpoint").touch()
    print(flush=True)
    sys.stdin.read()
"""


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.slow
def test_the_next_writer_clears_what_a_killed_one_left_but_not_what_a_live_one_uses(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITER], cwd=tmp_path, **pipes) as writer:
        writer.stdout.readline()
        write_atomically(tmp_path / "other.csv", b"")
        assert len(list(tmp_path.glob(".*.partial"))) == 2
        writer.kill()
    write_atomically(tmp_path / "other.csv", b"")
    assert names(tmp_path) == ["other.csv"]


def test_only_our_own_temporary_files_are_cleared(tmp_path):
    (precious := tmp_path / "precious").mkdir()
    (precious / "file").touch()
    for name in (".notes.partial", "download.0badf00d.partial"):
        (tmp_path / name).touch()
    before = names(tmp_path)
    (tmp_path / ".link.0badf00d.partial").symlink_to(precious)
    with scratch(tmp_path / "one") as first, scratch(tmp_path / "one") as second:
        assert first.parent.exists() and second.parent.exists()
    assert names(tmp_path) == before and names(precious) == ["file"]


def test_a_failed_write_keeps_the_old_file(tmp_path):
    write_atomically(tmp_path / "data", b"old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "data") as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert names(tmp_path) == ["data"] and (tmp_path / "data").read_bytes() == b"old"


def test_a_partial_result_takes_a_name_that_is_free(tmp_path):
    for content in (b"1", b"2", b"3"):
        write_atomically(partial_result_path(tmp_path / "data.npz"), content)
    assert [(tmp_path / name).read_bytes() for name in ("data.npz", "data.part1.npz", "data.part2.npz")] == [
        b"1",
        b"2",
        b"3",
    ]
