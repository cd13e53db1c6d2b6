"""numba's cache, on a tiny game: never stale, safe to share, and optional."""

import os
import shutil
import tempfile
from importlib.resources import files

import pytest
from support.environments import output_of, run_python, start_python

import ludogym
from ludogym.envs.authoring.compiler import compile_kernel

pytestmark = pytest.mark.slow

FILES = {
    "numbers_used.py": """
from enum import IntEnum
import numpy as np
BONUS = 1
POINTS = np.array([10, 20])
class Suit(IntEnum):
    HEARTS = 100
""",
    "scoring.py": """
from ludogym.envs.authoring.compiler import rule
from numba import types
from numba.extending import intrinsic
from numbers_used import BONUS, POINTS, Suit
EXTRA = 0
def extra(builder, number):
    return builder.add(number, number.type(EXTRA))
def making(helper):
    return intrinsic(lambda typing, number: (types.int64(types.int64), lambda c, b, s, args: helper(b, *args)))
with_extra = making(extra)
@rule
def base(card):
    return with_extra(card * 1000)
@rule
def score(card):
    return base(card) + BONUS + POINTS[0] + Suit.HEARTS.value
@rule
def no_score(card):
    return 0
""",
    "main.py": """
from ludogym.envs.authoring.compiler import compile_kernel, stub
import scoring
@stub
def worth(card): ...
def total(card):
    return worth(card)
kernels = [compile_kernel(total, {worth: bound}) for bound in (scoring.score, scoring.no_score)]
print(*(kernel(1) for kernel in kernels), "cached" if all(k.stats.cache_hits for k in kernels) else "compiled")
""",
}


@pytest.fixture
def toy(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def start(toy):
    return start_python("-B", "main.py", cwd=toy, NUMBA_CACHE_DIR=toy / "cache")


def test_an_edit_in_another_file_never_leaves_a_stale_kernel(toy):
    assert output_of(start(toy)) == "1111 0 compiled"
    assert output_of(start(toy)) == "1111 0 cached"
    for name, old, new, expected in [
        ("scoring.py", "* 1000", "* 2000", 2111),
        ("numbers_used.py", "BONUS = 1", "BONUS = 2", 2112),
        ("numbers_used.py", "[10, 20]", "[20, 20]", 2122),
        ("numbers_used.py", "= 100", "= 200", 2222),
        ("scoring.py", "EXTRA = 0", "EXTRA = 3", 2225),
        ("scoring.py", "builder.add", "builder.sub", 2219),
    ]:
        (toy / name).write_text((toy / name).read_text().replace(old, new))
        assert output_of(start(toy)) == f"{expected} 0 compiled"


def test_a_docstring_or_a_comment_recompiles_nothing(toy):
    output_of(start(toy))
    for prose in ('"""A score."""', '"""What a card\n    is worth."""  # And a comment.'):
        (toy / "scoring.py").write_text(FILES["scoring.py"].replace("(card):\n", f"(card):\n    {prose}\n"))
        assert output_of(start(toy)) == "1111 0 cached"


def test_several_processes_can_start_on_a_cold_cache(toy):
    processes = [start(toy) for _ in range(4)]
    assert [output_of(process).split()[:2] for process in processes] == [["1111", "0"]] * 4
    assert output_of(start(toy)) == "1111 0 cached"


def test_a_warm_start_compiles_nothing_and_leaves_numbas_compiler_unloaded():
    code = """
import sys, gymnasium, ludogym
for env_id in ("ludogym/FaceStamp-v0", "ludogym/BeffaBabbo-v0"):
    envs = gymnasium.make_vec(env_id, 2, opponents="random")
    envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(1))
print("numba.np.arraymath" in sys.modules)
"""
    run_python("-c", code, PYTHONHASHSEED=1)
    assert run_python("-c", code, PYTHONHASHSEED=2) == "False"


def test_it_runs_from_a_read_only_install_with_no_home(tmp_path):
    package, ignored = tmp_path / "ludogym", shutil.ignore_patterns("__pycache__")
    shutil.copytree(files("ludogym"), package, ignore=ignored)
    shutil.copytree(files("ludogym.envs"), package / "envs", ignore=ignored, dirs_exist_ok=True)
    # Permissions do not bind root, so a plain file stands wherever a cache folder could go.
    for folder in [path.parent for path in package.rglob("__init__.py")]:
        (folder / "__pycache__").touch()
    (home := tmp_path / "home").touch()
    before = set(tmp_path.rglob("*"))
    code = "import ludogym.envs.game as k, ludogym as l; print(k.__file__, l.new_game('facestamp', 0).is_over)"
    printed = run_python(
        "-c", code, cwd=tmp_path, PYTHONPATH=tmp_path, HOME=home, XDG_CACHE_HOME=None, NUMBA_CACHE_DIR=None
    )
    assert printed == f"{package / 'envs' / 'game.py'} False"
    assert set(tmp_path.rglob("*")) == before


def test_a_damaged_cache_costs_a_recompile_and_is_mended(toy):
    output_of(start(toy))
    damages = [
        lambda own, other: b"",
        lambda own, other: own[: len(own) // 2] + bytes(64) + own[len(own) // 2 + 64 :],
        lambda own, other: other,
    ]
    for damage in damages:
        first, second = sorted((toy / "cache").rglob("*.nbc"))
        contents = first.read_bytes(), second.read_bytes()
        first.write_bytes(damage(*contents))
        assert output_of(start(toy)) == "1111 0 compiled"
    assert output_of(start(toy)) == "1111 0 cached"


def test_it_runs_on_a_full_disk(toy):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    (toy / "main.py").write_text(limit + FILES["main.py"])
    assert output_of(start(toy)) == "1111 0 compiled"
    assert not [path for path in (toy / "cache").rglob("*") if path.is_file()]


def test_numbas_debugging_switch_is_named(monkeypatch):
    monkeypatch.setattr("numba.config.DISABLE_JIT", True)
    with pytest.raises(ludogym.LudogymError, match="NUMBA_DISABLE_JIT"):
        compile_kernel(lambda: None)


def test_a_rule_that_loses_its_decorator_fails_on_a_warm_cache_too(toy):
    output_of(start(toy))
    for name in ("base", "score"):  # One that a rule calls, and one that stands for a stub.
        (toy / "scoring.py").write_text(FILES["scoring.py"].replace(f"@rule\ndef {name}", f"def {name}"))
        process = start(toy)
        assert "Untyped global name" in process.communicate(timeout=300)[1] and process.returncode


LAYOUTS = """
import sys, numpy as np
from ludogym.envs.authoring.compiler import compile_kernel, rule, shared_rule
@shared_rule
def score(state):
    return state.score + 0
def total(states):
    return score(states[0])
for cards in sys.argv[1:]:
    states = np.zeros(1, [("cards", np.int64, (int(cards),)), ("score", np.int64)])
    states["score"] = 7
    print(compile_kernel(total)(states))
"""


def test_games_that_share_a_rule_but_not_a_layout_keep_their_own_code(tmp_path):
    (tmp_path / "main.py").write_text(LAYOUTS)
    runs = [run_python("main.py", *sizes, cwd=tmp_path, NUMBA_CACHE_DIR=tmp_path) for sizes in ("2", "5", "25")]
    assert runs == ["7", "7", "7\n7"]


ANOTHER_USER = """
import os, scoring, ludogym.envs.authoring.compiler, numba.core.runtime.nrt, numba.cpython.builtins
if os.getuid() == 0:  # Permissions do not bind root.
    os.setuid(65534)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX users and permissions")
def test_a_cache_for_a_family_of_processors_serves_another_user_from_a_read_only_folder(toy):
    with tempfile.TemporaryDirectory() as folder:
        settings = {"cwd": toy, "NUMBA_CACHE_DIR": folder, "NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
        assert run_python("main.py", **settings) == "1111 0 compiled"
        for path in (folder, f"{folder}/ludogym"):
            os.chmod(path, 0o555)
        another_processor = "import llvmlite.binding as b; b.get_host_cpu_name = lambda: 'another'"
        (toy / "main.py").write_text(another_processor + ANOTHER_USER + FILES["main.py"])
        assert run_python("main.py", **settings, HOME=folder) == "1111 0 cached"
