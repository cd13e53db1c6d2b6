"""Recipes, game options as keywords, and games other than the default ones."""

import gymnasium as gym
import pettingzoo
import pytest

import ludogym
from ludogym import LudogymError, train
from ludogym.envs.registry import GAMES
from ludogym.training._jobs.train import _advice
from ludogym.training._run.checkpoint import Checkpoint
from ludogym.training._run.start import Request, fresh, resumed
from ludogym.training._settings.config import RECIPES
from ludogym.training._settings.config_file import read_config

every_game = pytest.mark.parametrize("game", ["facestamp", "beffababbo"])


@pytest.fixture
def misere():
    env_id = "example/Misere-v0"
    ludogym.register_game("misere", env_id, "arena_games:MISERE", "support.tricks:BOTS")
    yield
    del GAMES["misere"], gym.registry[env_id], pettingzoo.aec_registry[env_id], pettingzoo.parallel_registry[env_id]


def start(game="facestamp", **keywords):
    return fresh(Request.make(game, {}, keywords))


@every_game
@pytest.mark.parametrize("recipe", RECIPES)
def test_a_recipe_has_a_lens_and_an_end_and_only_beffababbo_hurries(game, recipe):
    config = start(game, recipe=recipe).plan.config
    assert config.lens and (config.minutes or config.steps) and bool(config.haste) == (game == "beffababbo")


def test_what_is_given_overrides_a_recipe_and_a_limit_replaces_its_limit():
    config = start(recipe="fast", steps=10**9, hidden=[8]).plan.config
    assert (config.steps, config.minutes, config.hidden, config.value_weight) == (10**9, None, (8,), 3)


def test_init_and_a_network_of_ones_own_override_its_architecture():
    assert start(recipe="fast", init="learned-v1").plan.config.lens == 0
    assert start(recipe="fast", network=print).plan.config.lens == 0


def test_the_fast_recipes_give_way_to_a_large_minibatch_and_to_a_trained_policy():
    assert start(recipe="fast", batch_size=32_768).plan.config.rollout == 32_768
    assert start("beffababbo", recipe="fast").plan.config.imitation_steps
    assert not start("beffababbo", recipe="fast", init="learned").plan.config.imitation_steps


def test_a_resume_may_name_its_recipe_but_no_other():
    saved = start(recipe="fast", hidden=[8], minutes=5)
    assert resumed(Request.make("facestamp", {}, {"recipe": "fast"}), saved).plan.config == saved.plan.config
    with pytest.raises(LudogymError, match="that run has recipe = 'fast'"):
        resumed(Request.make("facestamp", {}, {"recipe": "shipped"}), saved)


def test_a_file_may_name_a_recipe(tmp_path):
    (file := tmp_path / "run.toml").write_text('Recipe = "Fast"\nseed = 3\n')
    assert start(**read_config(file)[0]).plan.config == start(recipe="fast", seed=3).plan.config
    file.write_text('seed = 3\nrecipe = "quick"\n')
    with pytest.raises(LudogymError, match="line 2: recipe must be one of 'fast', 'shipped'"):
        read_config(file)


def test_game_options_may_be_keywords():
    assert start(num_players=3, seed=1).plan.options == {"num_players": 3}
    with pytest.raises(LudogymError, match="Did you mean 'num_players'"):
        start(players=3)
    with pytest.raises(LudogymError, match="num_players is given twice"):
        train("facestamp", options={"num_players": 2}, num_players=3)


@pytest.mark.slow
def test_learned_trains_on_with_another_deck_and_no_recipe_is_recommended(tiny, tmp_path, undrawn):
    deck = {**ludogym.make_setup("beffababbo").options["deck"], "bomb 4": 2}
    settings = {name: value for name, value in tiny.items() if name != "hidden"} | {"steps": 512}
    settings |= {"max_rounds": 1, "num_players": 2, "eval_games": 12}
    plain = train("beffababbo", tmp_path / "plain", init="learned", deck=deck, **settings)
    assert "bomb 4" in ludogym.load_policy(plain.policy).setup.kinds
    assert plain.note == "" and plain.against["expert"] is plain.against[2]


def test_the_recipe_is_recommended_only_after_the_default_settings():
    assert _advice(start(seed=3, minutes=2, threads=1, num_players=3).plan).endswith("facestamp --recipe fast")
    for own in ({"recipe": "fast"}, {"init": "learned"}, {"epochs": 2}, {"algorithm": "dmc"}, {"reward": print}):
        assert _advice(start(**own).plan) == ""


@pytest.mark.slow
def test_a_game_with_payoffs_of_its_own_is_judged_by_them_and_has_no_recipe(tiny, tmp_path, misere):
    """Its option `seed` must go in `options`, since the trainer had that keyword first."""
    with pytest.raises(LudogymError, match="misere has no recipe"):
        train("misere", tmp_path, recipe="fast")
    result = train("misere", tmp_path, options={"seed": 5}, margin=2, steps=1024, haste=0.001, **tiny)
    end = Checkpoint.read(tmp_path / "checkpoint.safetensors")
    assert end.plan.options == {"seed": 5, "margin": 2} and "payoff/expert" in end.curve[-1]
    assert "Payoff" in str(result) and "recipe" not in str(result).partition("\n")[2]
    assert result.to_dict()["against"][0]["payoff"] == result.against[0].payoff is not None
