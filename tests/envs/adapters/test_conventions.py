"""What other libraries expect of both Gymnasium environments: an error before `reset`, and an `info` of fixed form."""

import gymnasium as gym
import numpy as np
import pytest
from support.environments import Spy, make, make_vec, masked, pick

from ludogym import LudogymError

TOO_EARLY = {
    "step": (make, lambda env: env.step(0)),
    "action_masks": (make, lambda env: env.action_masks()),
    "state": (make, lambda env: env.state()),
    "render": (make, lambda env: env.render()),
    "game": (make, lambda env: env.game),
    "vector step": (make_vec, lambda envs: envs.step([0] * 6)),
    "vector action_masks": (make_vec, lambda envs: envs.action_masks()),
    "vector state": (make_vec, lambda envs: envs.state()),
    "vector render": (make_vec, lambda envs: envs.render()),
    "get_game": (make_vec, lambda envs: envs.get_game(0)),
    "call": (make_vec, lambda envs: envs.call("game")),
    "reset_mask": (make_vec, lambda envs: envs.reset(options={"reset_mask": np.arange(6) == 0})),
}


@pytest.mark.parametrize("name", TOO_EARLY)
def test_use_before_reset_is_an_error_that_names_reset(name):
    build, use = TOO_EARLY[name]
    with pytest.raises((LudogymError, gym.error.ResetNeeded), match="reset"):
        use(build("facestamp", 2, "random", render_mode="ansi").unwrapped)


def form(info):
    return {key: (type(value), np.asarray(value).dtype, np.shape(value)) for key, value in info.items()}


@pytest.mark.parametrize("build", [make, make_vec])
@pytest.mark.parametrize("opponents", [None, "random", Spy()])
@pytest.mark.parametrize("options", [{}, {"events": 4, "on_illegal": "replace"}])
def test_info_has_the_same_keys_and_types_from_reset_on(build, opponents, options):
    env, rng = build("facestamp", 2, opponents, **options), np.random.default_rng(0)
    _, info = env.reset(seed=0)
    expected, ends = form(info), 0
    for step in range(40):
        action = masked(info["action_mask"]) if step % 17 == 16 else pick(info["action_mask"], rng)
        _, _, ended, _, info = env.step(action)
        assert form(info) == expected
        ends += np.sum(ended)
        if ended is True:
            info = env.reset()[1]
            assert form(info) == expected
    assert ends > 1
