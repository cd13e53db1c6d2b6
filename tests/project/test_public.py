"""What is public is listed, documented and visible to type checkers."""

import inspect
import re
import runpy
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
REFERENCE = runpy.run_path(str(ROOT / "docs" / "_reference.py"))
pytestmark = pytest.mark.slow


@pytest.mark.parametrize("package", REFERENCE["PACKAGES"])
def test_every_public_name_is_listed_and_documented(package):
    assert set(import_module(package).__all__) <= set(dir(import_module(package)))
    lacking = []
    for name, value in REFERENCE["public"](package).items():
        parts = REFERENCE["members"](value) if isinstance(value, type) else {}
        lacking += [f"{name}.{member}" for member, part in parts.items() if not part.__doc__]
        if not REFERENCE["is_ours"](value):
            lacking += [] if f"    {name}: " in import_module(package).__doc__ else [name]
        elif (value.__doc__ or f"{name}(").startswith(f"{name}("):  # A dataclass makes one up.
            lacking.append(name)
        elif inspect.isfunction(value):
            lacking += [f"{name}({each})" for each in inspect.signature(value).parameters if each not in value.__doc__]
    assert lacking == []


def test_dir_lists_the_public_names_and_no_others():
    assert dir(import_module("ludogym")) == sorted(import_module("ludogym").__all__)


def test_the_reference_is_fresh():
    page = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert page == REFERENCE["reference"](), "stale: run `python docs/generate.py`"


def test_the_reference_holds_what_private_bases_give_and_no_repr():
    page = REFERENCE["reference"]()
    assert "#### `CardGameEnv.opponents`" in page
    assert re.findall(r"=<.*|0x[0-9a-f]{6,}", page) == []


def test_a_type_checker_sees_the_public_names(tmp_path):
    (tmp_path / "user.py").write_text(
        "import ludogym\n"
        "reveal_type(ludogym.load_policy('expert', 'facestamp'))\n"
        "ludogym.load_policy('learned', 'facestamp').evaluate\n"
        "ludogym.mach\n"
    )
    run = subprocess.run([sys.executable, "-m", "mypy", tmp_path / "user.py"], cwd=ROOT, capture_output=True, text=True)
    assert 'Revealed type is "ludogym.envs.players.Policy"' in run.stdout
    assert 'has no attribute "mach"' in run.stdout and "Found 1 error" in run.stdout
