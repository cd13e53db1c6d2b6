"""TorchRL's own wrappers, which fix an environment's info keys at its first reset."""

import re

import pettingzoo
import pytest
from support.environments import run_python
from torchrl.envs.libs.pettingzoo import PettingZooWrapper

import ludogym  # noqa: F401

ID = "ludogym/FaceStamp-v0"


class WithoutText(pettingzoo.utils.BaseParallelWrapper):
    """The way round that the manual shows."""

    def reset(self, seed=None, options=None):
        return self.numeric(*super().reset(seed, options))

    def step(self, actions):
        return self.numeric(*super().step(actions))

    def numeric(self, *answer):
        for info in answer[-1].values():
            info.pop("active_agent", None)
        return answer


@pytest.mark.parametrize("options", [{}, {"events": 4}, {"on_illegal": "replace"}])
@pytest.mark.parametrize("api", ["aec", "parallel"])
def test_its_pettingzoo_wrapper_plays_game_after_game(api, options):
    env = pettingzoo.make(api, ID, num_players=2, max_turns=4, **options)
    wrapped = PettingZooWrapper(env if api == "aec" else WithoutText(env), use_mask=True, categorical_actions=True)
    assert wrapped.rollout(60, break_when_any_done=False)["next", "done"].sum() > 2


def test_the_example_learns(request):
    printed = run_python(request.config.rootpath / "examples" / "torchrl_ppo.py", "--steps", 100_000)
    assert float(re.findall(r"^MLP +[\d.]+% +([\d.]+)% to", printed, re.MULTILINE)[0]) > 52
