"""A run's folder: its checkpoint, its policy, its logs and its learning curve."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from ludogym.envs._io.writing import PARTIAL, write_atomically
from ludogym.envs.errors import LudogymError, printable
from ludogym.policies.files import write_policy
from ludogym.training.checkpoint import Checkpoint

RUNS = Path("runs")
EVALUATION = "eval/"
CHECKPOINT = "checkpoint.safetensors"


def choose_folder(game: str, out: Path | None, resume: bool) -> Path:
    """Unless one is named: the first unused of runs/GAME, runs/GAME-2 and so on, or to resume, the last used."""
    if out is None:
        unused = next(number for number in count(1) if not _is_used(_numbered(game, number)))
        out = _numbered(game, unused - resume)
    if not resume:
        _refuse_used(out)
    return out


def _refuse_used(path: Path) -> None:
    if _is_used(path):
        hint = "add --resume to go on with its run, or " if (path / CHECKPOINT).exists() else ""
        raise LudogymError(f"{printable(str(path))} is in use: {hint}name another --out")


def _numbered(game: str, number: int) -> Path:
    return RUNS / (f"{game}-{number}" if number > 1 else game)


def _is_used(path: Path) -> bool:
    """A run that was killed while it wrote its first checkpoint has left nothing to keep."""
    if not path.is_dir():
        return path.exists()
    return any(not file.match(f".{CHECKPOINT}*{PARTIAL}") for file in path.iterdir())


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system drops the lock when the process dies, so a kill leaves none behind."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise LudogymError(f"{printable(str(folder))} is in use by a run that is still going") from None
        except OSError:  # Some network file systems have no locks.
            pass
        yield
    finally:
        os.close(descriptor)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.checkpoint_file, self.policy_file = path / CHECKPOINT, path / "policy.safetensors"
        self._logs: Any = None

    @contextmanager
    def claim(self, resume: bool) -> Iterator[None]:
        """Keep other runs out. One may have come since the folder was chosen."""
        self.path.mkdir(parents=True, exist_ok=True)
        with _locked(self.path):
            if not resume:
                _refuse_used(self.path)
            try:
                yield
            finally:
                if self._logs:
                    self._logs.close()

    def log(self, point: dict[str, float]) -> None:
        from torch.utils.tensorboard import SummaryWriter

        steps = int(point["steps"])
        # A killed run may have logged past its last checkpoint; TensorBoard drops those points.
        self._logs = self._logs or SummaryWriter(str(self.path / "tensorboard"), purge_step=steps)
        for name, value in point.items():
            if name != "steps":
                self._logs.add_scalar(name, value, steps)
        self._logs.flush()

    def save(self, checkpoint: Checkpoint) -> None:
        checkpoint.write(self.checkpoint_file)
        if checkpoint.steps:
            write_policy(self.policy_file, checkpoint.policy())

    def draw_curve(self, checkpoint: Checkpoint) -> None:
        write_atomically(self.path / "curve.png", _draw_curve(checkpoint))


def _draw_curve(checkpoint: Checkpoint) -> bytes:
    from matplotlib.figure import Figure

    setup, figure, picture = checkpoint.plan.setup, Figure((7, 4), layout="constrained"), io.BytesIO()
    axes = figure.subplots()
    for name in sorted({name for point in checkpoint.curve for name in point if name.startswith(EVALUATION)}):
        points = [(point["steps"] / 1e6, 100 * point[name]) for point in checkpoint.curve if name in point]
        axes.plot(*zip(*points, strict=True), marker=".", label=f"against {name.removeprefix(EVALUATION)}")
    axes.axhline(100 / len(setup.sides), color="grey", linestyle=":", label="chance")
    axes.set(title=f"{setup.game}, {setup.num_players} players", xlabel="million steps", ylabel="wins (%)")
    for text in axes.legend().get_texts():
        text.set_parse_math(False)
    figure.savefig(picture, format="png", dpi=100)
    return picture.getvalue()
