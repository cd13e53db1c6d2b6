"""Programs written against a release go on working, and what they stored still opens."""

import asyncio
import json
import shutil
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import httpx
import numpy as np
import pytest
from release import promises

import ludogym
from ludogym import cli
from ludogym.web._stored import StoredTable
from ludogym.web.offers import Offer
from ludogym.web.room import Room
from ludogym.web.server import make_app

RELEASES = sorted((Path(__file__).parents[1] / "fixtures" / "releases").iterdir())
FIRST, SECOND = (next(folder for folder in RELEASES if folder.name == name) for name in ("9ab5a1b", "6567681"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=attrgetter("name"))


@pytest.fixture(scope="module", params=RELEASES, ids=attrgetter("name"))
def promised(request):
    return json.loads((request.param / "promises.json").read_text("utf-8"))


def breaks(before, now):
    """Whether a call that fitted the old parameters could fail, or mean something else."""
    before, now = ([each.split(" ", 2) for each in (text or "").split("; ") if each] for text in (before, now))
    placed = [each[0] for each in before if "POSITIONAL" in each[1]]
    by_name = {each[0]: each for each in now}
    for name, kind, *default in before:
        _, new_kind, *new_default = by_name.pop(name, (name, None))
        if new_kind != kind or (default and new_default != default):
            return True
    required = [each for each in by_name.values() if len(each) == 2 and not each[1].startswith("VAR")]
    return bool(required) or [each[0] for each in now[: len(placed)]] != placed


@pytest.mark.parametrize(
    ("now", "broken"),
    [
        ("a POSITIONAL_OR_KEYWORD; b POSITIONAL_OR_KEYWORD 1; c KEYWORD_ONLY None", False),
        ("a POSITIONAL_OR_KEYWORD; c POSITIONAL_OR_KEYWORD 0; b POSITIONAL_OR_KEYWORD 1", True),
        ("a POSITIONAL_OR_KEYWORD; b POSITIONAL_OR_KEYWORD 1; c KEYWORD_ONLY", True),
        ("a POSITIONAL_OR_KEYWORD; b POSITIONAL_OR_KEYWORD 2", True),
        ("a POSITIONAL_OR_KEYWORD; b KEYWORD_ONLY 1", True),
        ("a POSITIONAL_OR_KEYWORD", True),
    ],
)
def test_what_counts_as_a_break(now, broken):
    assert breaks("a POSITIONAL_OR_KEYWORD; b POSITIONAL_OR_KEYWORD 1", now) == broken


def test_the_exports_stay(promised):
    assert set(promised["exports"]) <= set(ludogym.__all__)


@pytest.mark.slow
def test_modules_functions_classes_and_parameters_stay(promised):
    broken = []
    for module, names in promised["names"].items():
        for name, before in names.items():
            try:
                value = attrgetter(name)(import_module(module))
            except (AttributeError, ImportError) as error:
                broken.append(f"{module}.{name}: {error}")
                continue
            if before is not None and breaks(before, now := promises.parameters(value)):
                broken.append(f"{module}.{name} took ({before}), and takes ({now})")
    assert broken == []


def test_an_old_path_is_the_same_module():
    import ludogym.envs.vector
    from ludogym.envs import table
    from ludogym.envs.adapters import vector
    from ludogym.envs.authoring import table as moved

    assert ludogym.envs.vector is vector and table is moved
    assert vector.__spec__.name == vector.__name__ == "ludogym.envs.adapters.vector"


def test_flags_and_their_abbreviations_keep_their_meaning(promised):
    def meaning(parser, word):
        if action := parser._option_string_actions.get(word):
            return action.dest
        fitting = parser._get_option_tuples(word)
        return fitting[0][0].dest if len(fitting) == 1 else None

    changed, parsers = [], promises.commands()
    for command, flags in promised["flags"].items():
        for flag, dest in flags.items():
            starts = [flag[:length] for length in range(3, len(flag))]
            words = [flag, *(start for start in starts if sum(other.startswith(start) for other in flags) == 1)]
            changed += [f"{command} {word}" for word in words if meaning(parsers[command], word) != dest]
    assert changed == []


def test_routes_stay(promised):
    assert set(promised["routes"]) <= set(promises.routes())


@pytest.mark.parametrize("name", promises.PLAYS)
def test_seeded_games_stay(name):
    plays = [json.loads((release / "promises.json").read_text("utf-8"))["plays"] for release in RELEASES]
    assert {promises.play(name)} == {digests[name] for digests in plays if name in digests}


def test_a_stored_game_plays_on():
    game = ludogym.Game.from_json((FIRST / "game.json").read_bytes())
    while not game.is_over:
        game.step(ludogym.choose_action("greedy", game))
    assert game.shares().tolist() == [0, 0, 1, 0] and game.state.decisions.tolist() == [31, 26, 27, 23]


@each_release
def test_a_stored_policy_and_deck_play_the_stored_records_again(release, tmp_path):
    bots, again = [release / "policy.safetensors", "greedy"], tmp_path / "again.jsonl"
    ludogym.match("beffababbo", bots, 2, record=again, deck=release / "deck.csv")
    stored = ludogym.read_records(release / "records.jsonl")
    assert [record.actions for record in stored] == [record.actions for record in ludogym.read_records(again)]
    assert [record.replay().shares().tolist() for record in stored] == [record.shares for record in stored]


@pytest.mark.slow
@each_release
def test_a_stored_run_resumes_with_its_stored_settings(release, tmp_path, capsys):
    shutil.copy(release / "checkpoint.safetensors", tmp_path)
    flags = ["--config", str(release / "training.toml"), "--out", str(tmp_path), "--resume", "--steps", "1536"]
    cli.main(["train", "beffababbo", *flags, "--json"])
    result = json.loads(capsys.readouterr().out)
    assert (result["steps"], result["players"]) == (1536, 3)
    assert [entry["steps"] for entry in ludogym.load_policy(result["policy"]).training] == [1536]


@pytest.mark.slow
def test_a_stored_network_of_the_users_plays_the_stored_dataset_again():
    from release.stored import OwnNetwork

    own = ludogym.load_policy(SECOND / "own-policy.safetensors", network=OwnNetwork)
    again = ludogym.collect("facestamp", {"own": own, "greedy": "greedy"}, 2, max_turns=6)
    with np.load(SECOND / "dataset.npz") as stored:
        assert json.loads(str(stored["ludogym"])).items() <= again.to_dict().items()
        for name in set(stored.files) - {"ludogym"}:
            np.testing.assert_array_equal(again[name], stored[name], strict=True)


@pytest.mark.slow
def test_a_stored_run_of_the_users_network_resumes(tmp_path):
    from release.stored import OwnNetwork

    shutil.copy(SECOND / "own-checkpoint.safetensors", tmp_path / "checkpoint.safetensors")
    assert ludogym.train("facestamp", tmp_path, resume=True, network=OwnNetwork, steps=768).steps == 768


def test_a_stored_game_in_progress_opens_at_the_table_where_it_stood(tmp_path):
    (tmp_path / "games.jsonl.tables").mkdir()
    shutil.copy(SECOND / "table.json", tmp_path / "games.jsonl.tables" / "kept.json")
    room = Room([Offer("facestamp", {}, [], ["random"])], tmp_path / "games.jsonl", None)
    client = httpx.AsyncClient(transport=httpx.ASGITransport(make_app(room, 8000)), base_url="http://127.0.0.1:8000")
    assert asyncio.run(client.get("/api/tables/kept")).status_code == 200
    in_progress = StoredTable.from_json((SECOND / "table.json").read_bytes())
    assert in_progress.replay().to_json() == ludogym.Game.from_json((SECOND / "game.json").read_bytes()).to_json()
