"""`train`: from settings to a policy file and a report of its strength."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import asdict, dataclass, replace
from functools import partial
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any

from ludogym.arena._contests.match import Score
from ludogym.arena._ray.cluster import check_cluster
from ludogym.arena._stats.payoffs import without_unused_payoffs
from ludogym.arena._stats.text import payoff_cells, percent, span, table
from ludogym.envs._io.interrupts import deferred_interrupt
from ludogym.envs._io.text_files import shown_path
from ludogym.envs.errors import LudogymError, printable
from ludogym.training._run.checkpoint import Checkpoint
from ludogym.training._run.checkpointer import Keeper, draw_if_possible, evaluate_against
from ludogym.training._run.folder import RunFolder, choose_folder
from ludogym.training._run.loop import Learn, Report, learn
from ludogym.training._run.start import FUNCTIONS, Request, fresh, resumed
from ludogym.training._settings.hooks import Hooks, MakeNetwork, Reward
from ludogym.training._settings.plan import Plan, bot_label
from ludogym.training._settings.recipes import has_recipe

FINAL_GAMES_FACTOR = 5


@dataclass(frozen=True)
class TrainResult:
    """A finished run, and how well its policy plays. Print it for a table.

    Attributes:
        policy: The policy file's path, which any function or command takes as a bot.
        steps: The learner's decisions, over all of the run's sittings.
        seconds: The time that they took.
        players: The seats at the table in the evaluation.
        games: The evaluation's games against each bot.
        against: The policy's `Score` against copies of each bot, under that bot's name.
        note: Advice for the next run, or "".
    """

    policy: str
    steps: int
    seconds: float
    players: int
    games: int
    against: list[Score]
    note: str = ""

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
    **settings: Any,
) -> TrainResult:
    """Learn a policy by PPO, in self-play and against a pool of bots, and write it to a folder.

    Ctrl-C finishes the update under way, writes a checkpoint, and then raises KeyboardInterrupt.

    Args:
        game: The game's name.
        out: The run's folder. By default the first unused of runs/GAME, runs/GAME-2 and so on.
        resume: Go on from the checkpoint in `out`, or in the last used folder. Give `network`, `reward` and any bots
            of your own again: no file holds code.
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
        **settings: Any of `TrainConfig`'s, and the game's options. `opponents` and `teacher` take bots in any form.

    Returns:
        The policy's path, and its share of the wins against `random`, the scripted bots and the opponents.
    """
    check_cluster(ray, workers)
    parts = {"recipe": recipe, "network": network, "reward": reward, "callback": callback}
    request = Request.make(
        game, options or {}, settings | {name: part for name, part in parts.items() if part is not None}
    )
    named = Path(out) if out else None
    with ExitStack() as stack:
        folder = RunFolder(choose_folder(request.game, named, resume))
        if resume:
            stack.enter_context(folder.claim(resume))
        start = resumed(request, Checkpoint.read(folder.checkpoint_file)) if resume else fresh(request)
        policies, hooks = request.load_opponents(start.plan), request.load_hooks(start)
        opponents = dict(zip(map(bot_label, start.plan.opponents), policies, strict=True))
        if not all(map(find_spec, ("torch", "sb3_contrib", "tensorboard"))):
            raise LudogymError("training needs the train extra: pip install 'ludogym[train]'")
        end = replace(start, network=request.network)
        if start.plan.config.progress(start.steps, start.seconds) < 1:
            run = stack.enter_context(_prepared(start, policies, hooks, ray, workers))
            if not resume:  # Preparing takes seconds, in which another run may have taken the folder.
                folder = RunFolder(choose_folder(request.game, named, resume))
                stack.enter_context(folder.claim(resume))
            end = _carry_out(run, Keeper(folder, end, opponents, request.callback, progress))
        else:  # A kill may have come between the last checkpoint and these.
            folder.save(end)
            draw_if_possible(folder, end)
    plan, games = end.plan, FINAL_GAMES_FACTOR * end.plan.config.eval_games
    scores = evaluate_against(end, {name: name for name in ("random", *plan.scripted)} | opponents, games, final=True)
    players = plan.setup.num_players
    return TrainResult(str(folder.policy_file), end.steps, end.seconds, players, games, scores, _advice(plan))


def evaluate(checkpoint: Checkpoint, bots: Sequence[str], games: int, final: bool = False) -> list[Score]:
    """The policy against copies of each bot: masked, sampling, with the seats rotated, on deals of its own."""
    return evaluate_against(checkpoint, {bot: bot for bot in bots}, games, final)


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


def _carry_out(run: Learn, keeper: Keeper) -> Checkpoint:
    folder = keeper.folder
    with deferred_interrupt() as interrupted:
        folder.sweep()
        if not keeper.latest.steps:
            folder.save(keeper.latest)  # So that even a run killed at once can be resumed.
        try:
            run(keeper.receive, lambda: interrupted.is_set() or keeper.stopped)
            if keeper.fault:
                raise keeper.fault
        except LudogymError as fault:
            if fault.subject not in FUNCTIONS:
                raise
            saved = f"the run is saved at step {keeper.latest.steps:,} in {shown_path(folder.path)}"
            raise LudogymError(f"{fault}; {saved}", subject=fault.subject) from fault.__cause__
    return keeper.latest


def _advice(plan: Plan) -> str:
    if plan.recipe or plan.network or not has_recipe(plan.game, "fast"):
        return ""
    return (
        f"For a stronger policy than the default settings give, in one minute: ludogym train {plan.game} --recipe fast"
    )
