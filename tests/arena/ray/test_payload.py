"""What travels to Ray's workers, and what they refuse. No Ray is started: this process plays the worker too."""

import os
import pickle
import shutil
import sys
from importlib import import_module, invalidate_caches
from importlib.machinery import EXTENSION_SUFFIXES
from types import ModuleType

import pytest

from ludogym import LudogymError
from ludogym.arena._ray import cluster, payload as _payload
from ludogym.arena._ray.payload import make_payload, open_payload
from ludogym.envs.registry import GAMES, Entry

pytestmark = pytest.mark.slow  # Ray is imported.


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Writes and imports the package `elsewhere`, in a folder outside Python's own."""
    monkeypatch.setenv("LUDOGYM_NUM_THREADS", "1")  # Opening a payload sets it.

    def make(folder="lib"):
        (home := tmp_path / folder / "elsewhere").mkdir(parents=True)
        (home / "__init__.py").write_text("def answer():\n    return 42\n")
        monkeypatch.syspath_prepend(home.parent)
        return import_module("elsewhere"), home

    yield make
    sys.modules.pop("elsewhere", None)
    _payload._checksums.cache_clear()


@pytest.fixture
def game(package, monkeypatch):
    """The folder of a registered game's package."""
    monkeypatch.setitem(GAMES, "other", Entry("other", "example/Other-v0", "elsewhere:SPEC"))
    return package()[1]


def as_a_new_worker(payload):
    del sys.modules["elsewhere"], GAMES["other"]
    invalidate_caches()
    _payload._checksums.cache_clear()
    return open_payload(payload)


@pytest.mark.parametrize(
    ("folder", "listed", "compiled", "travels"),
    [
        ("lib", None, False, True),
        ("lib", "__editable__.elsewhere.pth", False, True),
        ("lib", "elsewhere/__init__.py", False, False),
        ("modules/python3/site-packages", None, False, False),
        ("lib", None, True, False),
    ],
    ids=["own", "editable", "pip --target", "a cluster's module", "built in place"],
)
def test_only_code_that_no_installer_placed_travels(package, monkeypatch, folder, listed, compiled, travels):
    module, home = package(folder)
    if listed:
        (metadata := home.with_name("elsewhere-1.dist-info")).mkdir()
        (metadata / "RECORD").write_text(f"{listed},sha256=0,1\n")
    if compiled:
        monkeypatch.setitem(sys.modules, "elsewhere.fast", fast := ModuleType("elsewhere.fast"))
        fast.__file__ = str(home / f"fast{EXTENSION_SUFFIXES[0]}")
    arrived = pickle.loads(cluster.pack(module.answer))
    assert arrived() == 42 and (arrived is not module.answer) == travels


def test_a_worker_learns_a_game_and_finds_it_where_the_driver_did(game):
    payload = make_payload("other", sys.modules["elsewhere"].answer, [])
    sys.path.remove(str(game.parent))
    assert as_a_new_worker(payload) is sys.modules["elsewhere"].answer and GAMES["other"].spec == "elsewhere:SPEC"


def test_line_ends_and_stray_files_are_no_difference(game):
    (game / "scratch.py").touch()
    payload, source = make_payload("other", "contents", []), game / "__init__.py"
    source.write_bytes(source.read_bytes().replace(b"\n", b"\r\n"))
    (game / "scratch.py").rename(game / "notes.py")
    assert as_a_new_worker(payload) == "contents"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda home: (home / "__init__.py").write_text("answer = 41"), "its elsewhere/__init__.py differs"),
        (lambda home: (home / "__init__.safetensors").write_text("numbers"), "its elsewhere/__init__.py differs"),
        (shutil.rmtree, "cannot import elsewhere, which holds the game"),
    ],
)
def test_a_worker_with_other_rules_or_none_refuses(game, change, cause):
    payload = make_payload("other", None, [])
    change(game)
    with pytest.raises(LudogymError, match=cause):
        as_a_new_worker(payload)


def test_another_release_refuses():
    with pytest.raises(LudogymError, match=r"the run was started with 0\.1\.0"):
        open_payload(("0.1.0", GAMES["facestamp"], b"what that release sent"))


def test_a_game_in_the_running_script_is_refused_at_once(monkeypatch):
    monkeypatch.setitem(GAMES, "other", Entry("other", "example/Other-v0", "__main__:SPEC"))
    with pytest.raises(LudogymError, match="give it a module"):
        make_payload("other", None, [])


def test_a_local_ray_gets_the_cpus_that_this_process_may_use(monkeypatch):
    def init(address, **options):
        raise RuntimeError(f"{options['num_cpus']} CPUs")

    monkeypatch.setattr(cluster.import_ray(), "init", init)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "3")  # It counts as a container's limit does.
    with pytest.raises(LudogymError, match=": 3 CPUs"), cluster.connect("local"):
        pass
