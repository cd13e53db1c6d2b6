"""Turning the arguments of `train` into the checkpoint from which a run starts: an empty one, or a saved one."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ludogym.envs.errors import LudogymError, shown
from ludogym.envs.players import policy_name
from ludogym.envs.registry import find_game
from ludogym.envs.setup import claim_options, option_names
from ludogym.policies._adapters.torch_modules import is_module
from ludogym.policies._forms import Labelled, labelled
from ludogym.policies._inference.network import NetworkPolicy
from ludogym.policies._shipped import shipped_networks
from ludogym.policies.files import layer_tensors, read_any_policy, read_policy
from ludogym.policies.loading import bot_list, load_policies
from ludogym.policies.scripted import lens_number
from ludogym.training._run.checkpoint import Checkpoint
from ludogym.training._settings.config import SCHEDULES, SETTINGS, TrainConfig, checked_settings
from ludogym.training._settings.hooks import FUNCTIONS, Hooks
from ludogym.training._settings.plan import Plan, bot_label, is_users_code, object_text
from ludogym.training._settings.recipes import read_recipe

LIMITS = ("steps", "minutes")
ARCHITECTURE = ("lens", "hidden", "share_weights")  # The settings that describe a built-in network.


@dataclass(frozen=True)
class Request:
    """The arguments of `train`, sorted into the game's options, the settings and the user's code, and each checked."""

    game: str
    options: dict[str, Any]
    settings: dict[str, Any]  # Only those that were given, with every bot as text.
    bots: dict[str, dict[str, Any]]  # For `opponents` and `teacher`: the bot that each of those texts stands for.
    recipe: str | None = None
    network: Any = None
    reward: Any = None
    callback: Any = None
    algorithm: Any = None  # The user's subclass of `Algorithm`. A built-in algorithm's name is among the settings.

    @classmethod
    def make(cls, game: str, options: Mapping[str, Any], keywords: Mapping[str, Any]) -> "Request":
        game = find_game(game).name
        settings = dict(keywords)
        # A game's option wins over a keyword of the same name, unless the first release had that keyword already.
        first_release = {name for name, spec in SETTINGS.items() if not spec.kw_only}
        claimed = claim_options(game, settings, among=settings.keys() - first_release)
        for name in claimed.keys() & options.keys():
            raise LudogymError(f"{name} is given twice: as a keyword, and in options", subject=name)
        parts = _take_functions(settings)
        recipe = settings.pop("recipe", None)
        bots: dict[str, dict[str, Any]] = {"opponents": {}, "teacher": {}}
        if "opponents" in settings:
            given = settings["opponents"]
            specs = bot_list(given) if isinstance(given, list | tuple | Mapping) else [given]
            settings["opponents"] = [_as_text(spec, bots["opponents"]) for spec in specs if spec is not None]
        if "teacher" in settings:
            settings["teacher"] = _as_text(settings["teacher"], bots["teacher"])
        settings = checked_settings(settings, [*option_names(game), "recipe", *FUNCTIONS])
        return cls(game, {**options, **claimed}, settings, bots, recipe, **parts)

    def load_opponents(self, plan: Plan) -> list[Any]:
        return load_policies([self._bot(text, "opponents", plan) for text in plan.opponents], plan.setup)

    def load_hooks(self, start: Checkpoint) -> Hooks:
        plan = start.plan
        teacher = None
        if start.steps < plan.config.imitation_steps:
            bot = self._bot(plan.config.teacher, "teacher", plan)
            try:
                (teacher,) = load_policies([bot], plan.setup)
            except LudogymError as error:
                forms = "a built-in bot, a policy file or a bot of your own"
                raise LudogymError(f"teacher must be {forms}: {error}", subject="teacher") from error.__cause__
        elif "teacher" in self.settings and not plan.config.imitation_steps:
            warnings.warn("the teacher is not used, since imitation_steps is 0", stacklevel=4)
        return Hooks(self.network, self.reward, teacher, self.callback is not None, self.algorithm)

    def _bot(self, text: str, setting: str, plan: Plan) -> Any:
        if is_users_code(text) and text not in self.bots[setting]:
            named = shown(getattr(plan.config, setting))
            raise LudogymError(f"that run has bots of your own; to allow them, repeat its --{setting}: {named}")
        return self.bots[setting].get(text, text)


def fresh(request: Request) -> Checkpoint:
    """The start of a new run. It holds no tensors, unless `init` gives it the first weights."""
    given = request.settings
    recipe = {} if request.recipe is None else read_recipe(request.game, request.recipe)
    if request.network:
        for name in given.keys() & ARCHITECTURE:
            if name == "lens" and given[name]:
                raise LudogymError("a network of your own reads the observation, so leave lens out", subject=name)
            warnings.warn(f"{name} is not used with a network of your own", stacklevel=3)
        recipe = {name: value for name, value in recipe.items() if name not in ARCHITECTURE}
    if given.get("init") and request.recipe == "fast":  # Imitating a script would undo what that policy has learned.
        recipe.pop("imitation_steps", None)
    if request.recipe == "fast" and recipe.get("rollout", 0) % given.get("batch_size", 1):
        del recipe["rollout"]  # The default rollout is longer, and may hold that minibatch.
    plan = replace(
        Plan.make(request.game, request.options, _overlaid(recipe, given)),
        recipe=request.recipe,
        network=_name_of(request.network),
        reward=_name_of(request.reward),
        algorithm=_name_of(request.algorithm),
    )
    if plan.config.init is None:
        return Checkpoint(plan)
    return _from_module(plan, request.network) if request.network else _from_policy(plan, given)


def resumed(request: Request, checkpoint: Checkpoint) -> Checkpoint:
    """The run as it was saved. Any setting may be given again, but only a resumable one may differ."""
    saved = checkpoint.plan
    if request.game != saved.game or (
        request.options
        and Plan.make(saved.game, saved.options | request.options, saved.config).options != saved.options
    ):
        raise LudogymError(f"that run is of {saved.game} with the options {shown(saved.options)}, which cannot change")
    fixed = {name: getattr(saved.config, name) for name, spec in SETTINGS.items() if not spec.metadata.get("resumable")}
    repeated = {**request.settings, "recipe": request.recipe or saved.recipe}
    if repeated.get("opponents") == saved.opponents:  # Naming the default ones changes nothing.
        del repeated["opponents"]
    for name, was in {**fixed, "recipe": saved.recipe}.items():
        if repeated.get(name, was) != was:
            message = f"that run has {name} = {shown(was)}, which cannot change; use --init for a new run"
            raise LudogymError(message, subject=name)
    saved.check_given(network=request.network, reward=request.reward, algorithm=request.algorithm)
    changes = {name: value for name, value in request.settings.items() if name not in fixed}
    plan = replace(saved, config=_overlaid(saved.config.to_dict(), changes))
    return replace(checkpoint, plan=plan)


def _take_functions(settings: dict[str, Any]) -> dict[str, Any]:
    """Remove the user's code from the keywords, and check its kind."""
    functions = {name: settings.pop(name) for name in FUNCTIONS if name in settings}
    if isinstance(functions.get("algorithm"), str):
        settings["algorithm"] = functions.pop("algorithm")
    for name, function in functions.items():
        if name == "algorithm":
            fits = isinstance(function, type) and _is_algorithm(function)
            kind = "'ppo', 'dmc' or a subclass of ludogym.training.Algorithm"
        elif name == "network":
            fits = callable(function) and not is_module(function)
            kind = "a function from a setup to a torch module"
        else:
            fits = callable(function)
            kind = "a function"
        if not fits:
            raise LudogymError(f"{name} must be {kind}, not {shown(function)}", subject=name)
    return functions


def _is_algorithm(kind: type) -> bool:
    from ludogym.training._learning.algorithm import Algorithm  # Here, since it loads torch.

    return issubclass(kind, Algorithm)


def _overlaid(settings: Mapping[str, Any], given: Mapping[str, Any]) -> TrainConfig:
    """Lay the given settings over a recipe's or a checkpoint's.

    Giving either limit of the run's length drops both of theirs. Giving the start of a schedule caps their end of it.
    """
    merged = {**settings, **(dict.fromkeys(LIMITS) if given.keys() & LIMITS else {})}
    for first, final in SCHEDULES.items():
        if first in given and final in merged:
            merged[final] = min(merged[final], given[first])
    return TrainConfig(**{**merged, **given})


def _from_policy(plan: Plan, given: Mapping[str, Any]) -> Checkpoint:
    policy = plan.load_initial()
    assert policy is not None
    if plan.config.init == "learned" and _misfit(policy, given):
        policy = _older_shipped(plan, given) or policy
    if misfit := _misfit(policy, given):
        raise LudogymError(f"{misfit}: leave it out")
    plan = replace(plan, config=replace(plan.config, **_architecture(policy)))
    return Checkpoint(plan, training=policy.training, tensors=layer_tensors(policy.layers, "average"))


def _older_shipped(plan: Plan, given: Mapping[str, Any]) -> NetworkPolicy | None:
    """The latest shipped network with the given lens and widths. `learned` may have meant it in an earlier release."""
    for name, path in reversed(shipped_networks(plan.game).items()):
        if not _misfit(policy := read_policy(path, name), given):
            policy.check(plan.setup)
            warnings.warn(f"starting from {name}, the latest shipped network with that lens and widths", stacklevel=5)
            return policy
    return None


def _architecture(policy: NetworkPolicy) -> dict[str, Any]:
    hidden = tuple(len(bias) for _, bias in policy.layers[:-1])
    return {"hidden": hidden, "lens": lens_number(policy.setup.game, policy.lens)}


def _misfit(policy: NetworkPolicy, given: Mapping[str, Any]) -> str:
    """How the given settings contradict the policy's architecture, or "" if they do not."""
    for name, own in _architecture(policy).items():
        if (wanted := given.get(name, own)) != own:
            wanted, own = (list(value) if isinstance(value, tuple) else value for value in (wanted, own))
            return f"{name} is {wanted}, but the init policy has {own}"
    return ""


def _from_module(plan: Plan, network: Any) -> Checkpoint:
    policy: Any = read_any_policy(Path(str(plan.config.init)), False, network)
    policy.check(plan.setup)
    tensors = {f"average.{name}": tensor.cpu().numpy().copy() for name, tensor in policy.module.state_dict().items()}
    return Checkpoint(plan, training=policy.training, tensors=tensors)


def _as_text(spec: Any, bots: dict[str, Any]) -> str:
    """The text that stands for a bot in the settings. The bot is entered in `bots`, and no two objects share a name."""
    label, bot = labelled(spec)
    if isinstance(spec, str | os.PathLike):
        text = os.fspath(spec)
    elif not (isinstance(bot, str) and labelled(text := f"{label}={bot}") == Labelled(label, bot)):
        name = label or policy_name(bot)
        taken = {bot_label(other) for other, known in bots.items() if known is not spec}
        text = object_text(name)
        number = 1
        while bot_label(text) in taken:
            number += 1
            text = object_text(f"{name} {number}")
    bots[text] = spec
    return text


def _name_of(function: Any) -> str | None:
    return None if function is None else str(getattr(function, "__name__", type(function).__name__))[:200] or "unnamed"
