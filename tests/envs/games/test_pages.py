"""Each game's page says what the code does."""

import re
import runpy
from pathlib import Path

import pytest

from ludogym.envs.setup import option_names

GENERATOR = runpy.run_path(str(Path(__file__).parents[3] / "docs" / "generate.py"))
pytestmark = pytest.mark.parametrize("game", GENERATOR["GAMES"])


def page(game):
    return GENERATOR["page"](game).read_text(encoding="utf-8")


def test_the_generated_tables_are_there_and_fresh(game):
    assert re.findall(r"<!-- generated: (\w+) -->", page(game)) == list(GENERATOR["BLOCKS"])
    assert page(game) == GENERATOR["regenerated"](game), "stale: run `python docs/generate.py`"


def test_the_table_of_options_lists_them_all(game):
    options = page(game).split("## Options")[1].split("\n## ")[0]
    assert re.findall(r"^\| `(\w+)` \|", options, re.MULTILINE) == option_names(game)


def test_the_opening_example_shows_a_table(game, capsys):
    exec(re.search(r"```python\n(.*?)```", page(game), re.DOTALL)[1], {})
    assert capsys.readouterr().out.lower().startswith(game)
