"""`train`: from settings to a policy file and a report of its strength."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ludogym.arena._contests.match import Score
from ludogym.arena._ray.cluster import check_cluster
from ludogym.arena._stats.by_name import ByName
from ludogym.arena._stats.payoffs import without_unused_payoffs
from ludogym.arena._stats.text import payoff_cells, percent, span, table
from ludogym.envs._io.interrupts import deferred_interrupt
from ludogym.envs._io.text_files import shown_path
from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.policies._provenance import provenance
from ludogym.policies._text.cost import announce_calls, calls_server
from ludogym.training._run.checkpoint import Checkpoint
from ludogym.training._run.checkpointer import Checkpointer, draw_if_possible, evaluate_against
from ludogym.training._run.folder import RunFolder, choose_folder
from ludogym.training._run.loop import Learn, Report, learn
from ludogym.training._run.start import Request, fresh, resumed
from ludogym.training._settings.config import DEFAULT_STEPS, SETTINGS
from ludogym.training._settings.hooks import FUNCTIONS, Hooks, MakeNetwork, Reward
from ludogym.training._settings.plan import Plan, bot_label
from ludogym.training._settings.recipes import has_recipe

if TYPE_CHECKING:
    from ludogym.training._learning.algorithm import Algorithm

FINAL_GAMES_FACTOR = 5  # The last evaluation plays this many times `eval_games`.


@dataclass(frozen=True)
class TrainResult:
    """A finished run, and how well its policy plays. Print it for a table.

    Attributes:
        policy: The policy file's path, which any function or command takes as a bot.
        steps: The learner's decisions, including those before any resume.
        seconds: The time that they took.
        players: The seats at the table in the evaluation.
        games: The evaluation's games against each bot.
        against: The policy's `Score` against copies of each bot. Index it by position or by the bot's name.
        note: Advice for the next run, or "".
        provenance: Ludogym's `version`, the `seed`, the `options`, and the SHA-256 of the files of the `bots`: the
            policy first, and then those that it was evaluated against.
    """

    policy: str
    steps: int
    seconds: float
    players: int
    games: int
    against: list[Score]
    note: str = ""
    provenance: dict[str, Any] | None = field(default=None, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The result in plain JSON types, as `--json` prints it."""
        return asdict(self, dict_factory=without_unused_payoffs)

    def __str__(self) -> str:
        paid = ["Payoff", "95% interval"] if any(map(payoff_cells, self.against)) else []
        grid = [["Against", "Wins", "95% interval", *paid]]
        for bot in self.against:
            grid.append(
                [bot.name, percent(bot.win_share), span(percent(bot.low), percent(bot.high)), *payoff_cells(bot)]
            )
        heading = (
            f"Trained for {self.steps:,} steps in {self.seconds:.0f} s: {printable(self.policy)}\n"
            f"{self.games:,} games against each bot, {self.players} at the table"
        )
        return "\n\n".join(filter(None, [heading, table(grid), self.note]))


def train(
    game: str,
    out: str | PathLike[str] | None = None,
    resume: bool = False,
    options: Mapping[str, Any] | None = None,
    progress: Callable[[float, float, str], None] | None = None,
    ray: str | None = None,
    workers: int | None = None,
    *,
    recipe: str | None = None,
    network: MakeNetwork | None = None,
    reward: Reward | None = None,
    callback: Callable[[Report], object] | None = None,
    algorithm: "str | type[Algorithm] | None" = None,
    **settings: Any,
) -> TrainResult:
    """Learn a policy, by PPO by default, in self-play and against a pool of bots, and write it to a folder.

    Ctrl-C finishes the update under way, writes a checkpoint, and then raises KeyboardInterrupt.

    Args:
        game: The game's name.
        out: The run's folder. By default the first unused of runs/GAME, runs/GAME-2 and so on.
        resume: Go on from the checkpoint in `out`, or in the last used folder. Give `network`, `reward`, `algorithm`
            and any bots of your own again: no file holds code.
        options: The game's options, which then hold at every training table. They may also be given as keywords.
        progress: Called after each update with the share that is done, 1.0 and a line of text.
        ray: "local", "auto" or a cluster's HOST:PORT. Each worker collects a `rollout` of its own, and their gradients
            are averaged.
        workers: How many of those.
        recipe: "fast" or "shipped": tuned settings for this game. Those that you give override them.
        network: Makes your own network from a `Setup`: a torch module from observations (n, size) to logits
            (n, actions) and values (n,). Seat its policy with `load_policy(FILE, network=network)`.
        reward: `reward(observations, actions, next_observations, ended)` gives a number a row, which training adds to
            the game's reward and evaluation ignores. *Next* is the same seat's next decision, or its final view.
        callback: Called with a `Report` after each update. If it returns False, the run is saved and ends.
        algorithm: "ppo", which is the default; "dmc"; or your own subclass of `ludogym.training.Algorithm`.
        **settings: Any of `TrainConfig`'s, and the game's options. `opponents` and `teacher` take bots in any form.

    Returns:
        The policy's path, and its share of the wins against `random`, the scripted bots and the opponents.
    """
    check_cluster(ray, workers)
    _check_arguments(out, options, progress)
    parts = {"recipe": recipe, "network": network, "reward": reward, "callback": callback, "algorithm": algorithm}
    settings |= {name: part for name, part in parts.items() if part is not None}
    request = Request.make(game, options or {}, settings)
    named = Path(out) if out else None
    with ExitStack() as stack:
        folder = RunFolder(choose_folder(request.game, named, resume))
        if resume:
            stack.enter_context(folder.claim(resume))
        start = resumed(request, Checkpoint.read(folder.checkpoint_file)) if resume else fresh(request)
        policies = request.load_opponents(start.plan)
        hooks = request.load_hooks(start)
        opponents = _judges(start.plan, policies)
        if not all(map(find_spec, ("torch", "sb3_contrib", "tensorboard"))):
            raise LudogymError("training needs the train extra: pip install 'ludogym[train]'")
        end = replace(start, network=request.network)
        if start.plan.config.progress(start.steps, start.seconds) < 1:
            _announce_calls(start, policies, hooks.teacher, chose_steps=resume or "steps" in request.settings)
            run = stack.enter_context(_prepared(start, policies, hooks, ray, workers))
            if not resume:  # Preparing takes seconds, in which another run may have taken the folder.
                folder = RunFolder(choose_folder(request.game, named, resume))
                stack.enter_context(folder.claim(resume))
            end = _carry_out(run, Checkpointer(folder, end, opponents, request.callback, progress))
        else:  # A kill may have come between the last checkpoint and these.
            folder.save(end)
            draw_if_possible(folder, end)
    plan = end.plan
    games = FINAL_GAMES_FACTOR * plan.config.eval_games
    bots = {name: name for name in ("random", *plan.scripted)} | opponents
    scores = ByName(evaluate_against(end, bots, games, final=True))
    policy = str(folder.policy_file)
    spellings = {bot_label(text): text for text in plan.opponents}
    sources = [policy, *(spellings.get(name, name) for name in bots)]
    made_from = provenance(plan.setup, plan.config.seed, sources, [folder.policy_file.name, *bots])
    return TrainResult(policy, end.steps, end.seconds, plan.setup.num_players, games, scores, _advice(plan), made_from)


def evaluate(checkpoint: Checkpoint, bots: Sequence[str], games: int, final: bool = False) -> list[Score]:
    """The policy against copies of each bot: masked, sampling, with the seats rotated, on deals of its own."""
    return evaluate_against(checkpoint, {bot: bot for bot in bots}, games, final)


def _check_arguments(out: Any, options: Any, progress: Any) -> None:
    for name, value, fits, kind in (
        ("out", out, isinstance(out, str | PathLike), "a folder's path"),
        ("options", options, isinstance(options, Mapping), "a dict of the game's options"),
        ("progress", progress, callable(progress), "a function"),
    ):
        if value and not fits:
            raise LudogymError(f"{name} must be {kind}, not {shown(value)}", subject=name)


def _judges(plan: Plan, opponents: Sequence[Any]) -> dict[str, Any]:
    """The bots to evaluate against, by name. Evaluations play thousands of games, so they call no server."""
    named = zip(map(bot_label, plan.opponents), opponents, strict=True)
    return {name: bot for name, bot in named if not calls_server(bot)} or {name: name for name in plan.scripted}


def _announce_calls(start: Checkpoint, opponents: Sequence[Any], teacher: Any, chose_steps: bool) -> None:
    """Say about how many calls the opponents and the teacher will make to a server, if they make any."""
    config = start.plan.config
    setup = start.plan.setup
    steps = max((config.steps or DEFAULT_STEPS) - start.steps, config.rollout)
    default = None if config.steps and chose_steps else "steps"
    seats = [*opponents] * (setup.num_players - 1)
    announce_calls(seats, setup, steps=steps * (1 - config.self_play), default=default)
    announce_calls([teacher], setup, steps=min(max(config.imitation_steps - start.steps, config.rollout), steps))


def _prepared(
    start: Checkpoint, opponents: Sequence[Any], hooks: Hooks, ray: str | None, workers: int | None
) -> AbstractContextManager[Learn]:
    if ray is None:
        from ludogym.training._run.learner import Learner

        return nullcontext(partial(learn, Learner(start, opponents, hooks=hooks)))
    try:
        from ludogym.training._ray.cluster import on_cluster
    except ImportError as error:
        raise LudogymError(f"training on Ray needs the ray extra: pip install 'ludogym[train,ray]' ({error})") from None
    return on_cluster(start, opponents, ray, workers, hooks=hooks)


def _carry_out(run: Learn, checkpointer: Checkpointer) -> Checkpoint:
    folder = checkpointer.folder
    with deferred_interrupt() as interrupted:
        folder.sweep()
        if not checkpointer.latest.steps:
            folder.save(checkpointer.latest)  # So that even a run killed at once can be resumed.
        try:
            run(checkpointer.receive, lambda: interrupted.is_set() or checkpointer.stopped)
            if checkpointer.fault:
                raise checkpointer.fault
        except LudogymError as fault:
            if fault.subject not in FUNCTIONS:
                raise
            saved = f"the run is saved at step {checkpointer.latest.steps:,} in {shown_path(folder.path)}"
            raise LudogymError(f"{fault}; {saved}", subject=fault.subject) from fault.__cause__
    return checkpointer.latest


def _advice(plan: Plan) -> str:
    """Recommend the recipe, but only after a run whose settings differ from the defaults in no way that is learned."""
    tuned = (name for name, spec in SETTINGS.items() if not spec.metadata.get("resumable") and name != "seed")
    is_default = not plan.origins and all(getattr(plan.config, name) == SETTINGS[name].default for name in tuned)
    if not is_default or not has_recipe(plan.game, "fast"):
        return ""
    return (
        f"For a stronger policy than the default settings give, in one minute: ludogym train {plan.game} --recipe fast"
    )
