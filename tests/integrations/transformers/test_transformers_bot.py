"""examples/transformers_bot.py with a real model, which is downloaded: 270 MB."""

import json
import runpy
import sys
from pathlib import Path

EXAMPLE = str(Path(__file__).parents[3] / "examples" / "transformers_bot.py")


def test_the_example_plays_a_game_and_its_cache_changes_no_reply(tmp_path, monkeypatch, capsys):
    log = tmp_path / "log.jsonl"
    example = runpy.run_path(EXAMPLE)
    monkeypatch.setattr(sys, "argv", [EXAMPLE, "--games", "2", "--max-turns", "4", "--transcript", str(log)])
    example["main"]()
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    calls = [line for line in lines if line["type"] == "call"]
    assert capsys.readouterr().out.split()[-1] == str(len(calls)) and any(call["move"] for call in calls)
    assert [line["reward"] is not None for line in lines if line["type"] == "end"] == [True, True]

    fresh, used = (example["ChatModel"]("HuggingFaceTB/SmolLM2-135M-Instruct", think=8) for _ in range(2))
    used(calls[0]["prompt"])
    assert used(calls[-1]["prompt"]) == fresh(calls[-1]["prompt"])
