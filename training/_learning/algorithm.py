"""`Algorithm`: the base class of learning rules. The trainer keeps everything else: games, opponents and files."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from ludogym.envs.errors import LudogymError, shown
from ludogym.envs.setup import Setup
from ludogym.training._learning.actors import Actor, Choices, Turn, sample, torch_actor
from ludogym.training._learning.buffer import SeatBuffer
from ludogym.training._learning.compiled_actor import compiled_actor
from ludogym.training._learning.decisions import Decisions, decisions_in
from ludogym.training._networks.model import PADDING, Trainable, make_adam, mask_logits
from ludogym.training._networks.move_network import MoveNetwork
from ludogym.training._networks.own import shapes_of
from ludogym.training._settings.config import TrainConfig
from ludogym.training._settings.hooks import blaming

MAX_GRADIENT_NORM = 0.5  # As in Stable-Baselines3.


class Provisions(NamedTuple):
    """What the trainer gives an algorithm to start with."""

    config: TrainConfig
    setup: Setup
    network: Trainable
    make_network: Callable[[], Trainable]
    random: np.random.Generator


class Algorithm:
    """A learning rule for `train(algorithm=...)`. Subclass it; as it stands, it is PPO.

    Override `loss` for an on-policy idea, or `update` for one with a replay buffer or a target network. Override `act`
    to choose moves in another way, and `build` to make further networks and state. The run keeps its opponent pool,
    evaluations, checkpoints, resume, plots and Ray. On Ray, each worker updates from its own rollout, and the
    parameters of all its networks are then averaged over the workers.

    Checkpoints hold every attribute of yours whose name does not begin with an underscore, without a pickle: numbers,
    text, tensors, NumPy arrays, `Decisions`, any object with `state_dict` and `load_state_dict`, and lists, tuples,
    deques and dicts of those. A resumed run calls `build`, and then restores them.

    Args:
        provisions: What the trainer passes. Override `build` and leave the constructor alone.

    Attributes:
        config: The run's `TrainConfig`.
        setup: The `Setup` of the games in play, with the most seats if they differ.
        network: The network that is saved as the policy, after averaging, and whose snapshots join the opponent pool.
            Train it, or copy weights into it, but do not replace it.
        optimizer: Adam for that network. You may replace it in `build`.
        device: The torch device of the networks and the batches.
        random: A seeded NumPy generator. torch's global generator is seeded too.
        progress: How near the run is to its end, from 0 to 1.
        learning_rate: The scheduled learning rate now.
        entropy_weight: The scheduled weight of the entropy bonus now.
        value_weight: The weight of the value loss, scaled down where the returns are larger than a win.
        deterministic: Set this class attribute to True if the saved policy should play its best move, and not sample.
    """

    deterministic = False

    def __init__(self, provisions: Provisions) -> None:
        self.config = provisions.config
        self.setup = provisions.setup
        self.network = provisions.network
        self.device = self.network.device
        self.random = provisions.random
        self._make_network = provisions.make_network
        self._trained: nn.Module = self.network  # On Ray, PPO puts DistributedDataParallel here.
        self._scheduled: list[Optimizer] = []
        self._logged: defaultdict[str, list[float]] = defaultdict(list)
        self._frozen: dict[Trainable, Any] | None = None  # While moves are chosen: each network's folded layers.
        self.value_weight = self.config.value_weight
        self._set_progress(0.0)
        self._provided = {*vars(self), "deterministic"}  # The attributes that a checkpoint need not hold.
        self.optimizer = self.new_optimizer(self.network)

    def build(self) -> None:
        """Make your further networks, optimisers and state. It is called once, before the first rollout."""

    def act(self, batch: Decisions) -> tuple[Tensor, Tensor]:
        """Say how to move in the training games. It runs without gradients, with networks in evaluation mode.

        Args:
            batch: The positions to move in, with `observations`, `masks` and `episodes`.

        Returns:
            The probabilities (n, actions), from which the trainer samples among the legal actions, and the values (n,),
            from which it computes advantages and returns. By default they are the network's softmax and values.
        """
        logits, values = self.evaluate(batch)
        return logits.softmax(1), values

    def update(self, rollout: Decisions) -> None:
        """Learn from one rollout. By default, take a gradient step on `loss` for each minibatch, `epochs` times over.

        Args:
            rollout: At least `config.rollout` decisions, in the order in which they were made. Each decision comes
                exactly once, when its outcome is known, so an episode may span several rollouts. You may keep it.
        """
        for _ in range(self.config.epochs):
            for batch in self.minibatches(rollout):
                self.optimize(self.loss(batch))

    def loss(self, batch: Decisions) -> Tensor:
        """The loss of one minibatch. By default PPO's: the clipped surrogate, the entropy bonus and the value loss.

        Args:
            batch: The minibatch.

        Returns:
            A tensor that holds one number, to be minimised.
        """
        logits, values = self.evaluate(batch)
        logs = logits.log_softmax(1)
        ratio = (logs.gather(1, batch.actions[:, None])[:, 0] - batch.log_probs).exp()
        advantages = (batch.advantages - batch.advantages.mean()) / (batch.advantages.std() + 1e-8)
        clipped = ratio.clamp(1 - self.config.clip_range, 1 + self.config.clip_range)
        policy_loss = -torch.min(advantages * ratio, advantages * clipped).mean()
        entropy_loss = (logits.softmax(1) * logs).sum(1).mean()
        value_loss = nn.functional.mse_loss(values, batch.returns)
        self.log("entropy_loss", entropy_loss)
        self.log("value_loss", value_loss)
        return policy_loss + self.entropy_weight * entropy_loss + self.value_weight * value_loss

    def evaluate(self, batch: Decisions, network: nn.Module | None = None) -> tuple[Tensor, Tensor]:
        """Run a network on a batch.

        Args:
            batch: Any `Decisions`.
            network: One from `new_network`, or a copy of one. By default `self.network`.

        Returns:
            The logits (n, actions), which are finite but very low where masked, and the values (n,). A network with a
            lens values each move: it gives the value of the move in `batch.actions`, or without those the mean over
            its policy. For a baseline that does not depend on the move, use `batch.values`.
        """
        network = self.network if network is None else network
        if not isinstance(network, Trainable):
            raise _fault(f"evaluate takes a network from new_network(), not {shown(network)}: call any other yourself")
        _check_batch(batch, self.setup)
        count = len(batch)
        observations, masks = batch.observations, batch.masks.bool()
        if network.compute_dtype != torch.float32 and count % PADDING:
            rows = torch.arange(count + -count % PADDING, device=masks.device) % count
            observations, masks = observations[rows], masks[rows]
        if isinstance(network, MoveNetwork):
            network.setup = self.setup  # The deck may have changed.
        if self._frozen is not None and network not in self._frozen:
            self._frozen[network] = network.frozen()
        logits, values = network(observations, self._frozen and self._frozen[network], masks)
        logits, values = mask_logits(logits, masks)[:count], values[:count]
        if values.ndim == 1:
            return logits, values
        if batch.actions is None:
            return logits, (logits.softmax(1) * values).sum(1)
        return logits, values.gather(1, batch.actions[:, None])[:, 0]

    def minibatches(self, batch: Decisions) -> Iterator[Decisions]:
        """One shuffled pass over some decisions.

        Args:
            batch: The decisions. Those that do not fill a last minibatch are left out, unless it is the only one.

        Returns:
            Minibatches of `config.batch_size` rows.
        """
        if size := min(self.config.batch_size, len(batch)):
            order = self.random.permutation(len(batch))
            for rows in order[: len(order) - len(order) % size].reshape(-1, size):
                yield batch[rows]

    def optimize(self, loss: Tensor, optimizer: Optimizer | None = None) -> None:
        """Take one gradient step, with the gradient's norm clipped to 0.5. A NaN or an infinity ends the run.

        Args:
            loss: A tensor that holds one number.
            optimizer: The optimiser to step. By default `self.optimizer`.
        """
        optimizer = optimizer or self.optimizer
        if not isinstance(loss, Tensor) or loss.numel() != 1:
            found = f"shape {tuple(loss.shape)}; take its mean()" if isinstance(loss, Tensor) else shown(loss)
            raise _fault(f"the algorithm's loss must be a tensor of one number, not {found}")
        if not loss.isfinite():
            raise _fault(f"the algorithm's loss is {'NaN' if loss.isnan() else 'infinite'}")
        parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
        optimizer.zero_grad()
        if loss.requires_grad:
            loss.backward()
        if all(parameter.grad is None for parameter in parameters):
            raise _fault("the algorithm's loss does not depend on the optimiser's network: compute it from evaluate()")
        if not nn.utils.clip_grad_norm_(parameters, MAX_GRADIENT_NORM).isfinite():
            raise _fault("the gradient of the algorithm's loss is NaN or infinite")
        optimizer.step()
        if optimizer is self.optimizer:
            self.log("loss", loss)

    def new_network(self) -> nn.Module:
        """A further network of the run's architecture, with fresh weights, for `evaluate`."""
        return self._make_network().train()

    def new_optimizer(self, network: nn.Module) -> Optimizer:
        """Adam with the run's learning rate and its schedule. Optimisers that you make yourself keep their own rates.

        Args:
            network: Any torch module on `self.device`.

        Returns:
            The optimiser, for `optimize`.
        """
        self._scheduled.append(make_adam(network, self.learning_rate))
        return self._scheduled[-1]

    def log(self, name: str, value: float | Tensor) -> None:
        """Record a metric. Its mean over each update goes to the callback, TensorBoard and `plot` as `train/NAME`.

        Args:
            name: The metric's name.
            value: One number.
        """
        self._logged[name].append(float(value.detach() if isinstance(value, Tensor) else value))

    # The rest is the trainer's side of the interface.

    def _set_progress(self, progress: float) -> None:
        config = self.config
        self.progress = progress
        self.learning_rate = config.learning_rate + progress * (config.final_learning_rate - config.learning_rate)
        self.entropy_weight = config.entropy + progress * (config.final_entropy - config.entropy)
        for optimizer in self._scheduled:
            for group in optimizer.param_groups:
                group["lr"] = self.learning_rate

    def _begin_update(self, buffer: SeatBuffer) -> None:
        """The value loss grows with the square of the returns, and would drown the policy's in the layers that the
        two share. So it is scaled down where a game's payoffs, or a user's shaping, are larger than a win.
        """
        self.value_weight = self.config.value_weight / max(float(np.square(buffer.returns).mean()), 1.0)
        self._frozen = None
        self.network.train()

    def _learn(self, buffer: SeatBuffer) -> None:
        self._begin_update(buffer)
        rollout = decisions_in(buffer, self.setup.layout.size)
        with blaming("algorithm"):
            self.update(rollout)

    def _metrics(self) -> dict[str, float]:
        means = {f"train/{name}": float(np.mean(values)) for name, values in self._logged.items()}
        return {"train/learning_rate": float(self.optimizer.param_groups[0]["lr"]), **means}

    def _has_own_act(self) -> bool:
        return getattr(self.act, "__func__", None) is not Algorithm.act

    def _actor(self) -> Actor:
        """The actor for one rollout. A subclass's `act` reads the live weights, so it cannot run during an update."""
        if not self._has_own_act():
            network = self.network
            return compiled_actor(network) if isinstance(network, MoveNetwork) else torch_actor(network)
        self._frozen = {}
        return self._choose

    def _choose(self, turn: Turn) -> Choices:
        observations, legal, _ = turn.batch.look(turn.rows)
        masks = torch.as_tensor(legal, device=self.device)
        copies = (torch.tensor(part, device=self.device) for part in (observations, legal, turn.episodes))
        with blaming("algorithm"):
            answer = self.act(Decisions(*copies))
        wanted = (tuple(masks.shape), (len(masks),))
        if (found := shapes_of(answer)) != wanted:
            raise _fault(
                f"for {len(masks)} positions, the algorithm's act must give probabilities of shape {wanted[0]} and "
                f"values of shape {wanted[1]}, not {shown(found)}"
            )
        probabilities = answer[0].float().masked_fill(~masks, 0)
        totals = probabilities.sum(1, keepdim=True)
        values = answer[1].float().cpu().numpy()
        if not (totals.isfinite().all() and np.isfinite(values).all()):
            raise _fault("the algorithm's act gave NaN or infinity")
        if probabilities.min() < 0 or totals.min() == 0:
            raise _fault("the algorithm's act must give probabilities: none below 0, and some for a legal action")
        probabilities = probabilities / totals
        inputs = self.network.read(observations, legal, self.device)
        logs = probabilities.clamp(min=torch.finfo(torch.float32).tiny).log()
        return Choices(observations, inputs, masks, *sample(turn, probabilities, logs), values)


def _check_batch(batch: Any, setup: Setup) -> None:
    """A lens is compiled code, which checks no shape."""
    if not isinstance(batch, Decisions):
        raise _fault(f"evaluate takes Decisions(observations, masks), not a {type(batch).__name__}")
    wanted = ((len(batch), setup.layout.size), (len(batch), setup.num_actions))
    if (found := shapes_of((batch.observations, batch.masks))) != wanted:
        raise _fault(f"evaluate takes observations of shape {wanted[0]} and masks of shape {wanted[1]}, not {found}")


def _fault(message: str) -> LudogymError:
    return LudogymError(message, subject="algorithm")
