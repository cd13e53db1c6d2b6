"""A run's folder: its checkpoint, its policies, its logs and its learning curve."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ludogym.envs._io.text_files import shown_path
from ludogym.envs._io.writing import PARTIAL, write_atomically
from ludogym.envs.errors import LudogymError
from ludogym.training._run.checkpoint import Checkpoint
from ludogym.training._run.curves import EVALUATION as EVALUATION, draw_run

RUNS = Path("runs")
CHECKPOINT = "checkpoint.safetensors"
LOCK = ".lock"


def choose_folder(game: str, out: Path | None, resume: bool) -> Path:
    """The named folder, or else the first unused of runs/GAME, runs/GAME-2 and so on. A resume takes the last used."""
    if resume:
        return out or _last_used(game)
    out = out or next(path for number in count(1) if not _is_used(path := _numbered(game, number)))
    _refuse_used(out)
    return out


def _numbered(game: str, number: int) -> Path:
    return RUNS / (f"{game}-{number}" if number > 1 else game)


def _last_used(game: str) -> Path:
    """The folder whose checkpoint is the newest."""
    runs = [
        (file.stat().st_mtime, int(named[1] or 1), file.parent)
        for file in RUNS.glob(f"*/{CHECKPOINT}")
        if (named := re.fullmatch(rf"{re.escape(game)}(?:-([0-9]+))?", file.parent.name))
    ]
    return max(runs)[2] if runs else _numbered(game, 1)


def _refuse_used(path: Path) -> None:
    if _is_used(path):
        hint = "add --resume to go on with its run, or " if (path / CHECKPOINT).exists() else ""
        raise LudogymError(f"{shown_path(path)} is in use: {hint}name another --out")


def _is_used(path: Path) -> bool:
    """Whether the folder holds anything to keep. The remains of an unfinished first checkpoint do not count."""
    if not path.is_dir():
        return path.exists()
    return any(file.name != LOCK and not file.match(f".{CHECKPOINT}*{PARTIAL}") for file in path.iterdir())


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Hold the folder's lock. The system releases it if the process dies, so a leftover lock file is harmless."""
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / LOCK, timeout=0))
        except Timeout:
            raise LudogymError(f"{shown_path(folder)} is in use by a run that is still going") from None
        except (OSError, NotImplementedError):  # Some network file systems have no locks.
            pass
        try:
            yield
        finally:
            with suppress(OSError):  # Windows refuses while it is held, and there the library removes it.
                (folder / LOCK).unlink()


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.kept = path / "policies"
        self.checkpoint_file = path / CHECKPOINT
        self.policy_file = path / "policy.safetensors"
        self._logs: Any = None

    @contextmanager
    def claim(self, resume: bool) -> Iterator[None]:
        """Lock the folder. Another run may have used it since it was chosen, so read the checkpoint only inside."""
        if resume and not self.checkpoint_file.exists():
            raise LudogymError(f"{shown_path(self.path)} holds no checkpoint: leave out --resume to start a run")
        self.path.mkdir(parents=True, exist_ok=True)
        with _locked(self.path):
            if not resume:
                _refuse_used(self.path)
            try:
                yield
            finally:
                if self._logs:
                    self._logs.close()

    def sweep(self) -> None:
        """Remove what killed runs left half written."""
        for pattern in (f".*.safetensors.*{PARTIAL}", f".curve.png.*{PARTIAL}"):
            for file in (*self.path.glob(pattern), *self.kept.glob(pattern)):
                with suppress(OSError):
                    file.unlink()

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
            checkpoint.write_policy(self.policy_file)

    def keep(self, checkpoint: Checkpoint) -> None:
        self.kept.mkdir(exist_ok=True)
        checkpoint.write_policy(self.kept / f"{checkpoint.steps}.safetensors")

    def draw_curve(self, checkpoint: Checkpoint) -> None:
        write_atomically(self.path / "curve.png", draw_run(checkpoint))
