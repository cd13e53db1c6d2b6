"""A user's torch module, as the trainer needs it: checked at every call, and saved as its `state_dict`."""

from contextlib import nullcontext
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn

from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError, shown
from ludogym.envs.game import Game
from ludogym.envs.setup import Setup
from ludogym.policies.files import check_module_tensors
from ludogym.training._networks.model import Trainable, to_array
from ludogym.training._settings.hooks import MakeNetwork, blaming

TRIAL_ROWS = 3


class OwnNetwork(Trainable):
    """The module learns in training mode. A copy in evaluation mode plays its games, as the saved policy will."""

    def __init__(self, make: MakeNetwork, setup: Setup) -> None:
        super().__init__()
        with blaming("network"):
            module = make(setup)
        if not isinstance(module, nn.Module):
            raise _fault(f"network(setup) must make a torch.nn.Module, not {shown(module)}")
        self.module = module.cpu()
        self.num_actions = setup.num_actions
        if not any(parameter.requires_grad for parameter in module.parameters()):
            raise _fault("network has no parameters to learn")
        games = [Game.deal(setup, seed) for seed in range(TRIAL_ROWS)]
        observations = torch.stack([torch.tensor(game.observation()) for game in games])
        with torch.no_grad():  # This also gives lazy layers their shapes.
            self(observations, module.eval(), torch.stack([torch.tensor(game.action_mask()).bool() for game in games]))
        for name, value in module.state_dict().items():
            if not isinstance(value, Tensor) or value.dtype == torch.bfloat16 or value.layout != torch.strided:
                found = f"{value.dtype}, {value.layout}" if isinstance(value, Tensor) else type(value).__name__
                raise _fault(f"network's {shown(name)} is {found}, which a checkpoint cannot hold")
        try:  # Now, and not after the first interval of training.
            check_module_tensors(self.weights())
        except LudogymError as error:
            raise _fault(f"a policy file cannot hold this network: {error}") from None
        with blaming("network"):
            self._twin = [deepcopy(module)]  # In a list, so that it is no part of this module.

    def weights(self) -> dict[str, Array]:
        return {name: to_array(tensor) for name, tensor in self.module.state_dict().items()}

    def take_weights(self, weights: dict[str, Array]) -> None:
        self.module.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()})

    def frozen(self) -> Any:
        twin = self._twin[0].to(self.device)
        twin.load_state_dict(self.module.state_dict())
        return twin

    def forward(self, observations: Tensor, layers: Any, masks: Tensor) -> tuple[Tensor, Tensor]:
        module = self.module if layers is None else layers
        rows = len(masks)
        dtype = next((each.dtype for each in module.parameters() if each.is_floating_point()), torch.float32)
        is_mixed = self.compute_dtype != torch.float32
        with blaming("network"), torch.autocast(masks.device.type, self.compute_dtype) if is_mixed else nullcontext():
            output = module(observations.to(dtype, copy=True))  # A copy, since the module may write to it.
        wanted = ((rows, self.num_actions), (rows,))
        if (found := shapes_of(output)) != wanted:
            hint = "; squeeze(-1) the values" if found == (wanted[0], (rows, 1)) else ""
            raise _fault(
                f"for {rows} observations, network must give logits of shape {wanted[0]} and values of shape "
                f"{wanted[1]}, not {shown(found)}{hint}"
            )
        logits, values = output[0].float().masked_fill(~masks, 0), output[1].float()
        for name, part in (("the logit of a legal action", logits), ("a value", values)):
            if not part.isfinite().all():
                raise _fault(f"network gave {'NaN' if part.isnan().any() else 'infinity'} as {name}")
        return logits, values


def shapes_of(output: Any) -> Any:
    """The shapes of the tensors in a user's answer, with the name of its type in place of anything else."""
    if isinstance(output, tuple | list):
        return tuple(map(shapes_of, output))
    return tuple(output.shape) if isinstance(output, Tensor) else type(output).__name__


def _fault(message: str) -> LudogymError:
    return LudogymError(message, subject="network")
