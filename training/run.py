"""`train`: from settings to a policy file and a report of its strength."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any

from ludogym.arena.cluster import check_cluster
from ludogym.arena.match import Score, match
from ludogym.arena.text import percent, span, table
from ludogym.envs._io.interrupts import deferred_interrupt
from ludogym.envs.batch import spread_seeds
from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.policies.files import layer_tensors
from ludogym.policies.loading import imports_code, load_policies
from ludogym.policies.scripted import lens_number
from ludogym.training.checkpoint import Checkpoint
from ludogym.training.config import TrainConfig
from ludogym.training.folder import EVALUATION, RunFolder, choose_folder
from ludogym.training.loop import Learn, Report, learn
from ludogym.training.plan import Plan

EVALUATION_STREAM = 0xE7A1
FINAL_GAMES_FACTOR = 5
MAX_CURVE_POINTS = 2000  # They lie in the checkpoint's header, which has a limit. TensorBoard keeps them all.


@dataclass(frozen=True)
class TrainResult:
    policy: str  # The file's path.
    steps: int
    seconds: float
    players: int
    games: int
    against: list[Score]  # The policy's share of the wins against copies of each named bot.

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        rows = [[bot.name, percent(bot.win_share), span(percent(bot.low), percent(bot.high))] for bot in self.against]
        return (
            f"Trained for {self.steps:,} steps in {self.seconds:.0f} s: {printable(self.policy)}\n"
            f"{self.games:,} games against each bot, {self.players} at the table\n\n"
            f"{table([['Against', 'Wins', '95% interval'], *rows])}"
        )


def train(
    game: str,
    out: str | PathLike[str] | None = None,
    resume: bool = False,
    options: Mapping[str, Any] | None = None,
    progress: Callable[[float, float, str], None] | None = None,
    ray: str | None = None,
    workers: int | None = None,
    **settings: Any,
) -> TrainResult:
    """Learn a policy, and write it to `out`. `settings` are TrainConfig's, and `options` the game's.

    Ctrl-C finishes the update under way, writes a checkpoint, and then raises KeyboardInterrupt. `ray` and `workers`
    spread the run over a cluster: each worker collects a `rollout` of its own, and their gradients are averaged.
    """
    check_cluster(ray, workers)
    plan, named = Plan.make(game, dict(options or {}), TrainConfig.from_dict(settings)), Path(out) if out else None
    folder = RunFolder(choose_folder(plan.game, named, resume))
    end = start = _resumed(folder, plan, settings) if resume else _fresh(plan, settings)
    opponents = load_policies(start.plan.opponents, start.plan.setup)
    start.plan.load_teacher()  # To refuse a bad one before torch loads.
    if not all(map(find_spec, ("torch", "sb3_contrib", "tensorboard"))):
        raise LudogymError("training needs the train extra: pip install 'ludogym[train]'")
    if start.plan.config.progress(start.steps, start.seconds) < 1:
        with _prepared(start, opponents, ray, workers) as run:
            if not resume:  # Preparing takes seconds, in which another run may have taken the folder.
                folder = RunFolder(choose_folder(plan.game, named, resume))
            with folder.claim(resume), deferred_interrupt() as interrupted:
                if not start.steps:
                    folder.save(start)  # So that even a run killed at once can be resumed.
                keeper = _Keeper(folder, start, progress)
                run(keeper.receive, interrupted.is_set)
        end = keeper.latest
    else:
        with folder.claim(resume):  # A kill may have come between the last checkpoint and these.
            folder.save(start)
            folder.draw_curve(start)
    games = FINAL_GAMES_FACTOR * end.plan.config.eval_games
    scores = evaluate(end, list(dict.fromkeys(["random", *end.plan.scripted, *end.plan.opponents])), games, final=True)
    return TrainResult(str(folder.policy_file), end.steps, end.seconds, end.plan.setup.num_players, games, scores)


def evaluate(checkpoint: Checkpoint, bots: Sequence[str], games: int, final: bool = False) -> list[Score]:
    """The policy against copies of each bot: masked, sampling, with the seats rotated, on deals of its own."""
    plan, policy = checkpoint.plan, checkpoint.policy()
    seed = int(spread_seeds(plan.config.seed, 1, EVALUATION_STREAM, final)[0])
    tables = {bot: [policy, *[bot] * (plan.setup.num_players - 1)] for bot in bots}
    return [
        replace(match(plan.game, seats, games, seed, **plan.options).bots[0], name=bot) for bot, seats in tables.items()
    ]


def _prepared(
    start: Checkpoint, opponents: Sequence[Any], ray: str | None, workers: int | None
) -> AbstractContextManager[Learn]:
    if ray is None:
        from ludogym.training.learner import Learner

        return nullcontext(partial(learn, Learner(start, opponents)))
    try:
        from ludogym.training._ray.cluster import on_cluster
    except ImportError as error:
        raise LudogymError(f"training on Ray needs the ray extra: pip install 'ludogym[train,ray]' ({error})") from None
    return on_cluster(start, opponents, ray, workers)


class _Keeper:
    """Takes the loop's reports, and keeps the folder up to date."""

    def __init__(self, folder: RunFolder, start: Checkpoint, progress: Any) -> None:
        self.folder, self.latest, self.progress, self.note = folder, start, progress, ""

    def receive(self, report: Report) -> None:
        if checkpoint := report.checkpoint:
            plan = checkpoint.plan
            checkpoint.curve = self.latest.curve
            self.folder.save(checkpoint)  # Before the evaluation, in which a user's bot may fail.
            scores = evaluate(checkpoint, plan.opponents, plan.config.eval_games)
            point = {
                "steps": report.steps,
                **report.metrics,
                **{EVALUATION + bot.name: bot.win_share for bot in scores},
            }
            checkpoint.curve = [*checkpoint.curve[:: 1 if len(checkpoint.curve) < MAX_CURVE_POINTS else 2], point]
            checkpoint.write(self.folder.checkpoint_file)
            self.folder.draw_curve(checkpoint)
            self.folder.log(point)
            self.latest = checkpoint
            self.note = f", {percent(scores[-1].win_share)} against {printable(scores[-1].name)}"
        if self.progress:
            self.progress(report.progress, 1.0, f"{report.steps:,} steps{self.note}")


def _fresh(plan: Plan, given: Mapping[str, Any]) -> Checkpoint:
    if (policy := plan.load_initial()) is None:
        return Checkpoint(plan)
    hidden = tuple(len(bias) for _, bias in policy.layers[:-1])
    if "hidden" in given and plan.config.hidden != hidden:
        raise LudogymError(
            f"hidden is {list(plan.config.hidden)}, but the init policy has {list(hidden)}: leave it out"
        )
    lens = lens_number(plan.game, policy.lens)
    if "lens" in given and plan.config.lens != lens:
        raise LudogymError(f"lens is {plan.config.lens}, but the init policy has {lens}: leave it out")
    plan = replace(plan, config=replace(plan.config, hidden=hidden, lens=lens))
    return Checkpoint(plan, training=policy.training, tensors=layer_tensors(policy.layers, "average"))


def _resumed(folder: RunFolder, plan: Plan, given: Mapping[str, Any]) -> Checkpoint:
    """The run as it was saved. Settings may be given again, but only some may differ."""
    if not folder.checkpoint_file.exists():
        raise LudogymError(f"{printable(str(folder.path))} holds no checkpoint: leave out --resume to start a run")
    checkpoint = Checkpoint.read(folder.checkpoint_file)
    saved, changes = checkpoint.plan, {name: getattr(plan.config, name) for name in given}
    if plan.game != saved.game or (plan.options and plan.options != saved.options):
        raise LudogymError(f"that run is of {saved.game} with the options {shown(saved.options)}, which cannot change")
    for spec in fields(TrainConfig):
        was = getattr(saved.config, spec.name)
        if changes.get(spec.name, was) != was and not spec.metadata.get("resumable"):
            raise LudogymError(
                f"that run has {spec.name} = {shown(was)}, which cannot change; use --init for a new run"
            )
    if "opponents" not in given and any(map(imports_code, saved.opponents)):  # A file alone may not import a module.
        raise LudogymError(f"that run imports bots; to allow it, repeat its --opponents: {shown(saved.opponents)}")
    if changes.keys() & {"steps", "minutes"}:
        changes = {"steps": None, "minutes": None, **changes}
    checkpoint.plan = replace(saved, config=replace(saved.config, **changes))
    return checkpoint
