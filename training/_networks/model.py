"""The network that reads the raw observation, as torch trains it, and what all of the trainer's networks share.

A network is trained in a form that learns quickly, with standardised inputs and tied weights. *Folding* multiplies that
form out into the plain ReLU perceptron that a policy file holds.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn
from torch.nn import functional

from ludogym.envs.authoring.contract import Likeness
from ludogym.envs.authoring.record import Array
from ludogym.envs.batch import Batch, spread_seeds
from ludogym.envs.setup import Setup
from ludogym.policies._inference.layers import Layers
from ludogym.policies.files import layer_tensors
from ludogym.policies.scripted import ScriptedPolicy
from ludogym.training._networks.tying import TiedLinear, hidden_places

MASKED = 1e9  # Subtracted from the logits of illegal actions.
PADDING = 64  # Batches are padded to a multiple of this, since torch builds a bfloat16 routine for each size it meets.
LEAST_SPREAD = 0.3  # The floor on an input's standard deviation, so that one that hardly varies is not blown up.
SAMPLED_MOVES = 150  # The length of the random play from which the inputs' means and standard deviations are taken.


def trait_features(setup: Setup, traits: Array) -> Array:
    """A matrix that sums each per-kind section of an observation by trait: "red marks in hand", say."""
    layout = setup.layout
    kinds, width = traits.shape
    blocks = [np.zeros((layout.size, 0), np.float32)]
    for name, section in layout.sections.items():
        if section.axes[-1] == "kinds" and not section.secret:
            for start in range(layout[name].start, layout[name].stop, kinds):
                blocks.append(np.zeros((layout.size, width), np.float32))
                blocks[-1][start : start + kinds] = traits
    return np.hstack(blocks)


def find_likeness(setup: Setup, traits: Array) -> Likeness:
    """The game's symmetries, or none if it declares none or weights are not shared."""
    if setup.spec.likeness and traits.size:
        return setup.spec.likeness(setup)
    return Likeness(
        *(np.zeros((rows, 0), np.int64) for rows in (setup.layout.size, traits.shape[1], setup.num_actions))
    )


def sample_decisions(setups: Sequence[Setup], *, moves: int = SAMPLED_MOVES) -> tuple[Array, Array]:
    """Observations and masks from random play, with a fixed seed."""
    batch = Batch(setups, 240)
    bot = ScriptedPolicy("random", setups[0])
    seen = []
    batch.deal(spread_seeds(0, batch.size))
    for _ in range(moves):
        observations, masks, seeds = batch.look()
        seen.append((observations, masks))
        batch.play(bot.act(observations, masks, seeds))
        batch.deal(None, np.flatnonzero(batch.over()))
    observations, masks = map(np.vstack, zip(*seen, strict=True))
    return observations, masks


def sample_observations(setups: Sequence[Setup]) -> Array:
    return sample_decisions(setups)[0]


class Trainable(nn.Module):
    """A network whose parameters fold into the layers of a policy file.

    `forward(observations, layers, masks)` gives the logits, and a value for each row or for each of its actions. While
    the weights stand still, pass `ready()` as `layers` to save folding them again.
    """

    compute_dtype = torch.float32

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def folded(self) -> list[tuple[Tensor, Tensor]]:
        """The weight and bias of each plain layer, as differentiable functions of the parameters."""
        raise NotImplementedError

    def start_from(self, layers: Layers) -> None:
        """Take weights for which `folded` gives these layers."""
        raise NotImplementedError

    def export(self) -> Layers:
        """The folded layers as NumPy arrays."""
        return [(to_array(weight), to_array(bias)) for weight, bias in self.folded()]

    def ready(self) -> list[tuple[Tensor, Tensor]]:
        """The folded layers in the number format that the network computes in."""
        return [(weight.to(self.compute_dtype), bias.to(self.compute_dtype)) for weight, bias in self.folded()]

    def frozen(self) -> Any:
        """A copy of the network as it is now, to pass to `forward` as `layers`. Later updates leave it alone."""
        return [(weight.detach().clone(), bias.detach().clone()) for weight, bias in self.ready()]

    def weights(self) -> dict[str, Array]:
        """The tensors that a policy file of this network holds, by name."""
        return {name.removeprefix("layers."): tensor for name, tensor in layer_tensors(self.export()).items()}

    def take_weights(self, weights: dict[str, Array]) -> None:
        """The inverse of `weights`."""
        self.start_from([(weights[f"{index}.weight"], weights[f"{index}.bias"]) for index in range(len(weights) // 2)])

    def read(self, observations: Array, masks: Array, device: Any) -> Any:
        """What `forward` takes, and the buffer keeps, for these observations."""
        return torch.from_numpy(observations).to(device, self.compute_dtype)


class Network(Trainable):
    """A perceptron from the observation to a logit for each action and a value.

    It also reads and scores cards by their traits, such as colour, and ties weights across the game's symmetries (see
    `tying.py`). All of that is linear, as is standardising the inputs, so `folded` multiplies it out into plain layers.
    It then costs nothing for each observation, and a saved policy knows nothing of it.
    """

    def __init__(
        self, setups: Sequence[Setup], hidden: Sequence[int], share_weights: bool, *, sampled_moves: int = SAMPLED_MOVES
    ) -> None:
        super().__init__()
        setup = setups[0]
        kinds = len(setup.kinds)
        traits = setup.traits if share_weights and setup.traits is not None else np.zeros((kinds, 0), np.float32)
        summed = trait_features(setup, traits)
        sample = sample_decisions(setups, moves=sampled_moves)[0]
        self.register_buffer("mean", torch.tensor(sample.mean(0)))
        self.register_buffer("spread", torch.tensor(np.hstack([sample, sample @ summed]).std(0).clip(LEAST_SPREAD)))
        self.register_buffer("summed", torch.tensor(summed), persistent=False)
        self.register_buffer("traits", torch.tensor(traits), persistent=False)

        likeness = find_likeness(setup, traits)
        sizes = (np.vstack([likeness.observation, likeness.traits]).max(0) + 1).tolist()
        sections = summed.shape[1] // max(traits.shape[1], 1)
        places = [
            np.vstack([likeness.observation, *[likeness.traits] * sections]),
            *(hidden_places(width, sizes) for width in hidden),
            np.vstack([likeness.actions, np.full((1, len(sizes)), -1), likeness.traits]),  # The middle is the value.
        ]
        by_kind = np.pad(summed.any(1), (0, summed.shape[1]))
        self.layers = nn.ModuleList(
            TiedLinear(inputs, outputs, 0.01 if index == len(hidden) else 2**0.5, None if index else by_kind)
            for index, (inputs, outputs) in enumerate(pairwise(places))
        )
        self.num_outputs = setup.num_actions + 1

    def folded(self) -> list[tuple[Tensor, Tensor]]:
        (weight, bias), *middle, last = (layer.weights() for layer in self.layers)
        scaled = weight / self.spread
        size = len(self.mean)
        weight = scaled[:, :size] + scaled[:, size:] @ self.summed.T
        return [(weight, bias - weight @ self.mean), *middle, (self._to_cards(last[0]), self._to_cards(last[1]))]

    def _to_cards(self, rows: Tensor) -> Tensor:
        """Add each trait's output to those of the cards that have it."""
        kinds = len(self.traits)
        if not self.traits.numel():  # The cards then need not be actions.
            return rows
        return torch.cat([rows[:kinds] + self.traits @ rows[self.num_outputs :], rows[kinds : self.num_outputs]])

    def start_from(self, layers: Layers) -> None:
        for index, (layer, saved) in enumerate(zip(self.layers, layers, strict=True)):
            weight, bias = (torch.tensor(tensor, device=self.mean.device) for tensor in saved)
            if index == 0:
                weight, bias = weight * self.spread[: len(self.mean)], bias + weight @ self.mean
            rows, columns = np.subtract(layer.own.shape, weight.shape).tolist()
            layer.assign(functional.pad(weight, (0, columns, 0, rows)), functional.pad(bias, (0, rows)))

    def forward(self, observations: Tensor, layers: Any = None, masks: Any = None) -> tuple[Tensor, Tensor]:
        *hidden, last = layers or self.ready()
        activations = observations.to(self.compute_dtype)
        for layer in hidden:
            activations = functional.linear(activations, *layer).relu_()
        out = functional.linear(activations, *last).float()
        return out[:, :-1], out[:, -1]


def to_array(tensor: Tensor) -> Array:
    return tensor.detach().cpu().numpy().copy()


def mask_logits(logits: Tensor, masks: Tensor) -> Tensor:
    """Make the logits of illegal actions very low. They stay finite, so that a product with 0 is no NaN."""
    return logits + (masks.to(logits.dtype) - 1) * MASKED


def masked_softmax(logits: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
    """The probabilities and their logarithms. A second softmax is far quicker than `exp`, which crawls on underflow."""
    logits = mask_logits(logits, masks)
    return logits.softmax(1), logits.log_softmax(1)


def evaluate_actions(network: nn.Module, inputs: Any, actions: Tensor, masks: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The values, the actions' log-probabilities and the policy's entropies, for a minibatch of a buffer."""
    logits, values = network(inputs, None, masks)
    if values.ndim > 1:  # A network with a lens values each move.
        values = values.gather(1, actions[:, None])[:, 0]
    probabilities, logs = masked_softmax(logits, masks)
    return values, logs.gather(1, actions[:, None])[:, 0], -(probabilities * logs).sum(1)


def make_adam(network: nn.Module, learning_rate: float) -> torch.optim.Adam:
    return torch.optim.Adam(network.parameters(), learning_rate, (0.9, 0.99), 1e-8, fused=True)


class TablePolicy(MaskableActorCriticPolicy):
    """A `Trainable` as the policy that MaskablePPO updates.

    It builds no torch distribution: they are slow, and their checks reject very confident policies.
    """

    def __init__(self, *arguments: Any, network: Trainable, **keywords: Any) -> None:
        self._parts: list[nn.Module] = [network]  # A module cannot be an attribute before Module.__init__.
        super().__init__(*arguments, **keywords)

    def _build(self, lr_schedule: Any) -> None:
        self.network = self._parts[0]
        self.optimizer = make_adam(self.network, lr_schedule(1))

    def learn_through(self, wrapper: nn.Module) -> None:
        """Send the gradient's forward passes through a wrapper of the network, such as DistributedDataParallel."""
        self._parts = [wrapper]

    def evaluate_actions(self, obs: Any, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        return evaluate_actions(self._parts[0], obs, actions, action_masks)
