"""The network as torch trains it."""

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

MASKED = 1e9
PADDING = 64  # torch builds a new bfloat16 routine for each batch size that it meets.
LEAST_SPREAD = 0.3  # Inputs that hardly vary in random play are not blown up.
SAMPLED_MOVES = 150  # In each of the games that show the inputs' mean and spread.


def trait_features(setup: Setup, traits: Array) -> Array:
    """A matrix that sums each per-kind section of an observation by trait: "red marks in hand", say."""
    layout, (kinds, width) = setup.layout, traits.shape
    blocks = [np.zeros((layout.size, 0), np.float32)]
    for name, section in layout.sections.items():
        if section.axes[-1] == "kinds" and not section.secret:
            for start in range(layout[name].start, layout[name].stop, kinds):
                blocks.append(np.zeros((layout.size, width), np.float32))
                blocks[-1][start : start + kinds] = traits
    return np.hstack(blocks)


def find_likeness(setup: Setup, traits: Array) -> Likeness:
    if setup.spec.likeness and traits.size:
        return setup.spec.likeness(setup)
    return Likeness(
        *(np.zeros((rows, 0), np.int64) for rows in (setup.layout.size, traits.shape[1], setup.num_actions))
    )


def sample_decisions(setups: Sequence[Setup], *, moves: int = SAMPLED_MOVES) -> tuple[Array, Array]:
    """Observations and masks from random play: always the same ones."""
    batch, bot, seen = Batch(setups, 240), ScriptedPolicy("random", setups[0]), []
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

    def folded(self) -> list[tuple[Tensor, Tensor]]:
        raise NotImplementedError

    def start_from(self, layers: Layers) -> None:
        """Take weights for which `folded` gives these layers."""
        raise NotImplementedError

    def export(self) -> Layers:
        return [(to_array(weight), to_array(bias)) for weight, bias in self.folded()]

    def ready(self) -> list[tuple[Tensor, Tensor]]:
        return [(weight.to(self.compute_dtype), bias.to(self.compute_dtype)) for weight, bias in self.folded()]

    def frozen(self) -> Any:
        """`layers` that later updates leave alone."""
        return [(weight.detach().clone(), bias.detach().clone()) for weight, bias in self.ready()]

    def weights(self) -> dict[str, Array]:
        """What a policy of this network needs, by name."""
        return {name.removeprefix("layers."): tensor for name, tensor in layer_tensors(self.export()).items()}

    def take_weights(self, weights: dict[str, Array]) -> None:
        self.start_from([(weights[f"{index}.weight"], weights[f"{index}.bias"]) for index in range(len(weights) // 2)])

    def read(self, observations: Array, masks: Array, device: Any) -> Any:
        """What `forward` takes, and the buffer keeps, for these observations."""
        return torch.from_numpy(observations).to(device, self.compute_dtype)


class Network(Trainable):
    """A perceptron that also reads and scores cards by their traits, with weights tied across things that are alike.

    All that, and the standardising of the inputs, is linear. `folded` multiplies it out into plain layers, so it
    costs nothing for each observation, and a saved policy knows nothing of it.
    """

    def __init__(
        self, setups: Sequence[Setup], hidden: Sequence[int], share_weights: bool, *, sampled_moves: int = SAMPLED_MOVES
    ) -> None:
        super().__init__()
        setup, kinds = setups[0], len(setups[0].kinds)
        traits = setup.traits if share_weights and setup.traits is not None else np.zeros((kinds, 0), np.float32)
        summed, sample = trait_features(setup, traits), sample_decisions(setups, moves=sampled_moves)[0]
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
        scaled, size = weight / self.spread, len(self.mean)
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


def masked_softmax(logits: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
    """The probabilities and their logarithms. A second softmax is far quicker than `exp`, which crawls on underflow."""
    logits = logits + (masks.to(logits.dtype) - 1) * MASKED
    return logits.softmax(1), logits.log_softmax(1)


class TablePolicy(MaskableActorCriticPolicy):
    """SB3's face of the network. It builds no torch distribution: they are slow, and reject confident policies."""

    def __init__(self, *arguments: Any, network: Trainable, **keywords: Any) -> None:
        self._parts = [network]  # A module cannot be an attribute before Module.__init__.
        super().__init__(*arguments, **keywords)

    def _build(self, lr_schedule: Any) -> None:
        self.network = self._parts[0]
        self.optimizer = torch.optim.Adam(self.network.parameters(), lr_schedule(1), (0.9, 0.99), 1e-8, fused=True)

    def learn_through(self, wrapper: nn.Module) -> None:
        """Send the gradient's forward passes through a wrapper of the network, such as DistributedDataParallel."""
        self._parts = [wrapper]

    def evaluate_actions(self, obs: Any, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        logits, values = self._parts[0](obs, None, action_masks)
        if values.ndim > 1:
            values = values.gather(1, actions[:, None])[:, 0]
        probabilities, logs = masked_softmax(logits, action_masks)
        return values, logs.gather(1, actions[:, None])[:, 0], -(probabilities * logs).sum(1)
