"""From what `train` was given to where a run starts: afresh, or from its checkpoint."""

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
from ludogym.policies.files import layer_tensors, read_any_policy
from ludogym.policies.loading import bot_list, load_policies
from ludogym.policies.scripted import lens_number
from ludogym.training._run.checkpoint import Checkpoint
from ludogym.training._settings.config import SETTINGS, TrainConfig, checked_settings
from ludogym.training._settings.hooks import Hooks
from ludogym.training._settings.plan import Plan, bot_label, is_users_code, object_text
from ludogym.training._settings.recipes import read_recipe

LIMITS = ("steps", "minutes")
ARCHITECTURE = ("lens", "hidden", "share_weights")  # Of the built-in networks.
FUNCTIONS = ("network", "reward", "callback")


@dataclass(frozen=True)
class Request:
    """The arguments of `train`, sorted and checked one by one."""

    game: str
    options: dict[str, Any]
    settings: dict[str, Any]  # Only those that were given, with every bot as text.
    bots: dict[str, dict[str, Any]]  # For `opponents` and `teacher`: the bot that each of those texts stands for.
    recipe: str | None = None
    network: Any = None
    reward: Any = None
    callback: Any = None

    @classmethod
    def make(cls, game: str, options: Mapping[str, Any], keywords: Mapping[str, Any]) -> "Request":
        game = find_game(game).name
        bots: dict[str, dict[str, Any]] = {"opponents": {}, "teacher": {}}
        first = {name for name, spec in SETTINGS.items() if not spec.kw_only}  # A game's option wins over later ones.
        settings = dict(keywords)
        own = claim_options(game, settings, among=settings.keys() - first)
        for name in own.keys() & options.keys():
            raise LudogymError(f"{name} is given twice: as a keyword, and in options", subject=name)
        parts = {name: settings.pop(name) for name in ("recipe", *FUNCTIONS) if name in settings}
        for name in parts.keys() & FUNCTIONS:
            if not callable(function := parts[name]) or (name == "network" and is_module(function)):
                kind = "a function from a setup to a torch module" if name == "network" else "a function"
                raise LudogymError(f"{name} must be {kind}, not {shown(function)}", subject=name)
        if "opponents" in settings:
            given = settings["opponents"]
            specs = bot_list(given) if isinstance(given, list | tuple | Mapping) else [given]
            settings["opponents"] = [_as_text(spec, bots["opponents"]) for spec in specs if spec is not None]
        if "teacher" in settings:
            settings["teacher"] = _as_text(settings["teacher"], bots["teacher"])
        settings = checked_settings(settings, [*option_names(game), "recipe", *FUNCTIONS])
        return cls(game, {**options, **own}, settings, bots, **parts)

    def load_opponents(self, plan: Plan) -> list[Any]:
        return load_policies([self._bot(text, "opponents", plan) for text in plan.opponents], plan.setup)

    def load_hooks(self, start: Checkpoint) -> Hooks:
        plan, teacher = start.plan, None
        if start.steps < plan.config.imitation_steps or "teacher" in self.settings:
            bot = self._bot(plan.config.teacher, "teacher", plan)
            try:
                (teacher,) = load_policies([bot], plan.setup)
            except LudogymError as error:
                forms = "a built-in bot, a policy file or a bot of your own"
                raise LudogymError(f"teacher must be {forms}: {error}", subject="teacher") from error.__cause__
            if not plan.config.imitation_steps:
                warnings.warn("the teacher is not used, since imitation_steps is 0", stacklevel=4)
        teacher = teacher if start.steps < plan.config.imitation_steps else None
        return Hooks(self.network, self.reward, teacher, self.callback is not None)

    def _bot(self, text: str, setting: str, plan: Plan) -> Any:
        if is_users_code(text) and text not in self.bots[setting]:
            named = shown(getattr(plan.config, setting))
            raise LudogymError(f"that run has bots of your own; to allow them, repeat its --{setting}: {named}")
        return self.bots[setting].get(text, text)


def fresh(request: Request) -> Checkpoint:
    given, recipe = request.settings, {} if request.recipe is None else read_recipe(request.game, request.recipe)
    if request.network:
        for name in given.keys() & ARCHITECTURE:
            if name == "lens" and given[name]:
                raise LudogymError("a network of your own reads the observation, so leave lens out", subject=name)
            warnings.warn(f"{name} is not used with a network of your own", stacklevel=3)
        recipe = {name: value for name, value in recipe.items() if name not in ARCHITECTURE}
    plan = Plan.make(request.game, request.options, _overlaid(recipe, given))
    plan = replace(plan, recipe=request.recipe, network=_name_of(request.network), reward=_name_of(request.reward))
    if plan.config.init is None:
        return Checkpoint(plan)
    return _from_module(plan, request.network) if request.network else _from_policy(plan, given)


def resumed(request: Request, checkpoint: Checkpoint) -> Checkpoint:
    """The run as it was saved. Settings may be given again, but only some may differ."""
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
    saved.check_given(network=request.network, reward=request.reward)
    changes = {name: value for name, value in request.settings.items() if name not in fixed}
    plan = replace(saved, config=_overlaid(saved.config.to_dict(), changes))
    return replace(checkpoint, plan=plan)


def _overlaid(settings: Mapping[str, Any], given: Mapping[str, Any]) -> TrainConfig:
    """A limit that is given replaces both of the others."""
    return TrainConfig(**{**settings, **(dict.fromkeys(LIMITS) if given.keys() & LIMITS else {}), **given})


def _from_policy(plan: Plan, given: Mapping[str, Any]) -> Checkpoint:
    policy = plan.load_initial()
    assert policy is not None
    hidden = tuple(len(bias) for _, bias in policy.layers[:-1])
    if given.get("hidden", hidden) != hidden:
        raise LudogymError(f"hidden is {list(given['hidden'])}, but the init policy has {list(hidden)}: leave it out")
    lens = lens_number(plan.game, policy.lens)
    if given.get("lens", lens) != lens:
        raise LudogymError(f"lens is {given['lens']}, but the init policy has {lens}: leave it out")
    plan = replace(plan, config=replace(plan.config, hidden=hidden, lens=lens))
    return Checkpoint(plan, training=policy.training, tensors=layer_tensors(policy.layers, "average"))


def _from_module(plan: Plan, network: Any) -> Checkpoint:
    policy: Any = read_any_policy(Path(str(plan.config.init)), False, network)
    policy.check(plan.setup)
    tensors = {f"average.{name}": tensor.cpu().numpy().copy() for name, tensor in policy.module.state_dict().items()}
    return Checkpoint(plan, training=policy.training, tensors=tensors)


def _as_text(spec: Any, bots: dict[str, Any]) -> str:
    """How the settings name a bot. It is entered in `bots`, and no two objects share a name."""
    label, bot = labelled(spec)
    if isinstance(spec, str | os.PathLike):
        text = os.fspath(spec)
    elif not (isinstance(bot, str) and labelled(text := f"{label}={bot}") == Labelled(label, bot)):
        name, number = label or policy_name(bot), 1
        text, taken = object_text(name), {bot_label(other) for other, known in bots.items() if known is not spec}
        while bot_label(text) in taken:
            text = object_text(f"{name} {(number := number + 1)}")
    bots[text] = spec
    return text


def _name_of(function: Any) -> str | None:
    return None if function is None else str(getattr(function, "__name__", type(function).__name__))[:200] or "unnamed"
