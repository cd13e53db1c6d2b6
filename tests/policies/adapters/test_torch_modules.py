"""Users' torch modules take a seat with no adapter code, and play as they do after `eval()`."""

import numpy as np
import pytest
import torch
from support.seated_models import ACTIONS, RECORDINGS, SETUP, SIZE, Noisy, decisions, network
from torch import nn

import ludogym
from ludogym.policies.files import write_module_policy

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def asked():
    return decisions()


class Giving(nn.Module):
    def __init__(self, give):
        super().__init__()
        self.give = give

    def forward(self, observations):
        return self.give(len(observations))


def test_a_module_samples_its_masked_softmax_from_the_seeds(asked):
    logits, mask = torch.linspace(-3, 3, ACTIONS), asked[1][asked[1].sum(1).argmax()]
    module, count = Giving(lambda rows: (logits.expand(rows, -1), None)), 8000
    batch = np.zeros((count, SIZE)), np.tile(mask, (count, 1)), np.arange(count)
    odds = logits.exp().numpy() * mask
    actions = ludogym.from_torch(module).act(*batch)
    assert np.bincount(actions, minlength=ACTIONS) / count == pytest.approx(odds / odds.sum(), abs=0.02)
    assert set(ludogym.from_torch(module, deterministic=True).act(*batch)) == {odds.argmax()}


def test_a_module_in_training_gives_one_result_a_seed_and_stays_in_training():
    module = network(SETUP)
    first, again, other = (ludogym.match("facestamp", [module, "random"], 60, seed) for seed in (1, 1, 2))
    assert first == again and first.bots != other.bots
    assert all(part.training for part in module.modules()) and module[1].num_batches_tracked == 0


def test_logits_do_not_depend_on_the_size_of_the_batch(asked):
    bot = ludogym.from_torch(network(SETUP))
    alone = [bot._logits(*(array[[row]] for array in asked))[0] for row in range(70)]
    assert np.array_equal(alone, bot._logits(*asked)[:70])


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (nn.Linear(SIZE, 5), r"does not fit facestamp.*47 actions.*not \(32, 5\)"),
        (nn.Linear(5, ACTIONS), f"does not fit facestamp.*observations of {SIZE}"),
        (Giving(lambda rows: {"logits": 1}), "must give logits"),
        (Giving(lambda rows: torch.full((rows, ACTIONS), torch.nan)), "NaN"),
    ],
)
def test_a_module_that_does_not_fit_is_told_why(module, message):
    with pytest.raises(ludogym.LudogymError, match=message):
        ludogym.match("facestamp", [module, "random"], 2)


def test_a_stored_network_needs_its_code_again(tmp_path, asked):
    module, path = network(SETUP), tmp_path / "own.safetensors"
    write_module_policy(path, SETUP, {name: value.numpy() for name, value in module.state_dict().items()}, [])
    assert (ludogym.load_policy(path, network=network).act(*asked) == ludogym.from_torch(module).act(*asked)).all()
    for arguments, message in [
        ({}, "network of your own"),
        ({"network": lambda setup: nn.Linear(1, 1)}, "must make the module that was trained"),
        ({"network": network, "game": "beffababbo"}, "trained on facestamp"),
    ]:
        with pytest.raises(ludogym.LudogymError, match=message):
            ludogym.load_policy(path, **arguments)


@pytest.mark.filterwarnings("ignore")  # TorchScript is deprecated, and warns of tracing a dropout.
@pytest.mark.parametrize("form", RECORDINGS)
def test_a_recorded_module_plays_as_its_source_does_after_eval(form, asked):
    module = network(SETUP)
    recorded = RECORDINGS[form](module)
    observations, masks, _ = asked
    logits = module.eval()(torch.from_numpy(observations)).detach().numpy()
    best = ludogym.from_torch(recorded, deterministic=True).act(*asked)
    assert np.array_equal(best, np.where(masks, logits, -np.inf).argmax(1))
    assert np.array_equal(
        ludogym.load_policy(recorded, "facestamp").act(*asked), ludogym.from_torch(module).act(*asked)
    )


def test_a_module_that_does_more_in_train_than_set_a_flag_is_switched_and_switched_back(asked):
    class Exploring(nn.Module):
        favourite = 0

        def train(self, mode=True):
            self.favourite = 0 if mode else 1
            return super().train(mode)

        def forward(self, observations):
            return torch.eye(ACTIONS)[[self.favourite] * len(observations)]

    module = nn.Sequential(Exploring())
    module[0].fixed = nn.Dropout().eval()
    observations, masks, seeds = asked
    assert set(ludogym.from_torch(module, True).act(observations, np.ones_like(masks), seeds)) == {1}
    assert module[0].favourite == 0 and [part.training for part in module.modules()] == [True, True, False]


def test_a_noisy_module_draws_its_noise_from_the_seeds_and_not_from_the_callers_generator():
    observations = decisions(1)[0]
    batch = np.repeat(observations, 20, 0), np.ones((20, ACTIONS), bool), np.arange(20)
    bot, before = ludogym.from_torch(Noisy(), deterministic=True), torch.get_rng_state()
    actions = bot.act(*batch)
    assert torch.equal(torch.get_rng_state(), before) and len(set(actions)) > 5
    assert np.array_equal(bot.act(*(array[::-1] for array in batch))[::-1], actions)


@pytest.mark.parametrize(
    ("call", "subject"),
    [
        (lambda: ludogym.from_torch("model.pt"), "module"),
        (lambda: ludogym.from_torch(nn.Linear), "module"),
        (lambda: ludogym.from_torch(nn.Linear(1, 1), "false"), "deterministic"),
    ],
)
def test_a_wrong_argument_is_named(call, subject):
    with pytest.raises(ludogym.LudogymError, match=f"^{subject} must be") as raised:
        call()
    assert raised.value.subject == subject


def test_a_module_with_an_act_of_its_own_is_pointed_to_from_torch():
    class Agent(nn.Linear):
        def act(self, state):
            return self(state).argmax()

    agent = Agent(SIZE, ACTIONS)
    with pytest.raises(ludogym.LudogymError, match=r"Agent has a method act\(state\).*ludogym.from_torch\(module\)"):
        ludogym.match("facestamp", [agent, "random"], 2)
    assert ludogym.match("facestamp", [ludogym.from_torch(agent), "random"], 2, max_turns=4).complete
