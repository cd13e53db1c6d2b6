"""`ludogym compile` and `compile_seats` leave nothing to compile."""

import pytest
from support.environments import Spy, run_python, start_python

import ludogym
from ludogym.cli import main
from ludogym.envs.authoring._cache import Folders, cache_folders
from ludogym.policies._precompile import compile_seats

# The tests share one cache, so a kernel that was missed would be loaded and not compiled. This notices both.
PROGRAM = """
import gymnasium as gym, pettingzoo, ludogym
from ludogym import _compiling
from ludogym.envs.authoring.compiler import _BOUND
from ludogym.policies._precompile import compile_seats

def loaded():
    return {(rule.name, types) for rule in _BOUND.values() if "dispatcher" in vars(rule)
            for types in rule.dispatcher.overloads}

ID, GAME = "ludogym/FaceStamp-v0", "facestamp"
bots = [ludogym.load_policy(name, GAME, num_players=3) for name in ("expert", "learned", "master:20")]
compile_seats(bots[0].setup, bots, judge=bots[-1])
before = loaded()
game, _ = ludogym.Game.deal_traced(bots[0].setup, 1, history=True)
ludogym.analyse(game, bots[-1])
while not game.is_over:
    game.history()
    game.step_traced(ludogym.choose_action(bots[game.current_player], game))
game.returns()
print(sorted(name for name, _ in loaded() - before))

for step in (step for wave in _compiling.WAVES for step in wave if step.__name__ not in ("training", "jax")):
    _compiling.run_step(GAME, step)
before = loaded()
mixed = {"num_players": 3, "opponents": ["greedy", "search:5"], "on_illegal": "replace"}
for options in ({}, {"events": 16}, {"opponents": None, "deck": {"red wink": 20}}, mixed, mixed | {"events": 4}):
    env, envs = gym.make(ID, **options), gym.make_vec(ID, 3, autoreset_mode="SameStep", **options)
    env.reset(seed=0), envs.reset(seed=0)
    env.unwrapped.state(), env.unwrapped.action_masks(), env.step(0)
    for _ in range(5):
        envs.step([0, 1, 2])
turns = pettingzoo.make("aec", ID)
turns.reset(seed=0), turns.step(turns.last()[0]["action_mask"].argmax())
ludogym.match(GAME, ["learned-v1", "learned-v2", "master:5", "search:5"], 4)
ludogym.collect(GAME, ["expert", "learned"], 2)
game = ludogym.new_game(GAME, 0, position={}, history=True)
gym.make(ID, events=4).reset(options={"game": game})
ludogym.analyse(ludogym.Game.from_json(game.to_json()), "search:50")
print(sorted(name for name, _ in loaded() - before))
"""


@pytest.mark.slow
def test_afterwards_play_needs_no_other_kernel():
    assert run_python("-c", PROGRAM).splitlines() == ["[]", "[]"]


@pytest.mark.slow
def test_the_command_reports_its_steps_and_its_folder():
    process = start_python("-m", "ludogym", "compile", "FaceStamp")
    printed, steps = process.communicate(timeout=900)
    assert (process.returncode, printed) == (0, f"Compiled facestamp into {cache_folders().to_write}\n"), steps
    assert "facestamp: training" in steps and "beffababbo" not in steps


@pytest.mark.parametrize(
    ("words", "message"), [(["chess"], "chess"), (["--workers", "0"], "--workers"), ([], "NUMBA_CACHE_DIR")]
)
def test_it_refuses_at_once_what_cannot_work(words, message, monkeypatch, capsys):
    monkeypatch.setattr("ludogym._compiling.cache_folders", lambda: Folders((), None))
    with pytest.raises(SystemExit, match="2"):
        main(["compile", *words])
    assert message in capsys.readouterr().err


def test_a_users_bot_is_never_called():
    spy, altered = Spy(), ludogym.load_policy("random", "facestamp")
    altered.act = spy.act
    compile_seats(altered.setup, [spy, altered, None], judge=spy)
    assert not spy.calls
