"""The examples that bring their own training loop. Each makes one small update here, and then plays its match."""

import importlib
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
@pytest.mark.parametrize(("name", "bot"), [("selfplay_ppo", "agent"), ("recurrent_agent", "recurrent")])
def test_it_trains_and_takes_a_seat(monkeypatch, capsys, name, bot):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    monkeypatch.setattr(sys, "argv", [name, "--updates", "1", "--games", "8"])
    monkeypatch.setattr("selfplay_ppo.MOVES", 8)
    importlib.import_module(name).main()
    printed = capsys.readouterr().out
    assert "8 games" in printed and f"\n{bot} " in printed
