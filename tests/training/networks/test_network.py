"""The torch network, and the plain layers that it is saved as."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from ludogym import LudogymError, load_policy
from ludogym.policies.files import write_policy
from ludogym.training._networks.tying import TiedLinear, hidden_places

every_game = pytest.mark.parametrize("game", ["facestamp", "beffababbo"])


@every_game
@pytest.mark.parametrize("share_weights", [True, False])
def test_the_file_gives_the_torch_models_logits_and_values(make_learner, tmp_path, game, share_weights):
    learner = make_learner(game, hidden=[48, 20], share_weights=share_weights, averaging=1, learning_rate=0.02)
    for _ in range(3):
        learner.update()
    write_policy(file := tmp_path / "policy.safetensors", learner.checkpoint().policy())
    observations, masks, _ = learner.league.batch.look()
    logits, values = load_policy(file).outputs(observations, masks)
    expected = [part.detach().numpy() for part in learner.network(torch.from_numpy(observations))]
    assert logits[masks] == pytest.approx(expected[0][masks], abs=1e-4) and logits[masks].std() > 0.05
    assert values == pytest.approx(expected[1], abs=1e-4)


@every_game
def test_the_file_of_a_network_with_a_lens_gives_its_logits_and_the_value_of_its_draw(make_learner, tmp_path, game):
    learner = make_learner(game, lens=1, hidden=[48, 20], averaging=1, learning_rate=0.02)
    for _ in range(3):
        learner.update()
    write_policy(file := tmp_path / "policy.safetensors", learner.checkpoint().policy())
    observations, masks, _ = learner.league.batch.look()
    policy, inputs = load_policy(file), (torch.from_numpy(observations), None, torch.from_numpy(masks))
    (logits, values), chances = policy.outputs(observations, masks), policy.evaluate(observations, masks)[0]
    expected, by_move = (part.detach().numpy() for part in learner.network(*inputs))
    assert logits[masks] == pytest.approx(expected[masks], abs=1e-3) and logits[masks].std() > 0.05
    assert values == pytest.approx((chances * by_move).sum(1), abs=1e-4) and values.std() > 0.01


@pytest.mark.slow
def test_the_file_plays_where_torch_cannot_be_imported(make_learner, tmp_path):
    (learner := make_learner()).update()
    write_policy(file := tmp_path / "policy.safetensors", learner.checkpoint().policy())
    code = "import sys; sys.modules['torch'] = None; from ludogym.cli import main; main()"
    words = ["match", "facestamp", file, "random", "--games", "20", "--json"]
    assert b'"games": 20' in subprocess.check_output([sys.executable, "-c", code, *words])


@pytest.mark.slow
@every_game
@pytest.mark.parametrize("lens", [0, 1])
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_very_confident_policy_keeps_to_the_masks_and_goes_on_learning(make_learner, game, lens, precision):
    learner = make_learner(game, lens=lens, precision=precision, learning_rate=1e-5, final_learning_rate=1e-5)
    *hidden, (weight, bias) = learner.network.export()
    weight[:-1] *= 1e5
    learner.network.start_from([*hidden, (weight, bias)])
    play = learner.league.batch.play
    learner.league.batch.play = lambda actions, forfeit: play(actions)  # An illegal move then raises.
    for _ in range(3):
        learner.update()
    assert np.median(learner.ppo.buffer.log_probabilities[learner.ppo.buffer.chosen]) == 0
    assert all(np.isfinite(tensor).all() for tensor in learner.checkpoint().tensors.values())


def test_weights_that_stop_being_finite_end_the_run(make_learner):
    learner = make_learner()
    learner.network.layers[0].own.register_hook(lambda gradient: gradient * np.nan)
    with pytest.raises(LudogymError, match="diverged"):
        learner.update()


def test_a_tied_layer_treats_the_members_of_a_family_alike():
    """Renaming the colours of the input renames those of the output, and changes nothing else."""
    inputs, outputs = hidden_places(32, [2, 3]), hidden_places(64, [2, 3])

    def recoloured(places):
        moved = np.column_stack([places[:, 0], np.array([1, 2, 0, -1])[places[:, 1]]])
        order = np.empty(len(places), int)
        order[np.lexsort(moved.T)] = np.lexsort(places.T)
        return order

    layer = TiedLinear(inputs, outputs, 1.0)
    rows, columns = recoloured(outputs), recoloured(inputs)
    weight, _ = layer.weights()
    assert torch.equal(weight[rows][:, columns], weight) and not torch.equal(weight[rows], weight)
    assert layer.tied.numel() < weight.numel() / 3


@pytest.mark.parametrize("share_weights", [True, False])
def test_what_is_learned_of_one_card_reaches_others_only_through_shared_weights(make_learner, share_weights):
    network = make_learner(share_weights=share_weights).network
    before = network.export()[-1][0]
    network.folded()[-1][0][0].sum().backward()
    torch.optim.SGD(network.parameters(), 0.1).step()
    moved = (network.export()[-1][0] != before).any(1)
    assert moved[0] and moved[1:].any() == share_weights
