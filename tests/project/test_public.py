"""What is public is listed, documented and visible to type checkers."""

import inspect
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
    assert dir(import_module(package)) == sorted(import_module(package).__all__)
    lacking = []
    for name, value in REFERENCE["public"](package).items():
        parts = REFERENCE["members"](value) if isinstance(value, type) else {}
        lacking += [f"{name}.{member}" for member, part in parts.items() if not part.__doc__]
        if callable(value) and (value.__doc__ or f"{name}(").startswith(f"{name}("):  # A dataclass makes one up.
            lacking.append(name)
        elif inspect.isfunction(value):
            lacking += [f"{name}({each})" for each in inspect.signature(value).parameters if each not in value.__doc__]
    assert lacking == []


def test_the_reference_is_fresh():
    page = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert page == REFERENCE["reference"](), "stale: run `python docs/generate.py`"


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
