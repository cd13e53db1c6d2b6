"""A dataset in Minari's format. An episode is one seat's game, as the Gymnasium environment would show it."""

import secrets
import shutil
import warnings
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from ludogym.envs._io.interrupts import deferred_interrupt
from ludogym.envs._io.text_files import shown_path
from ludogym.envs._io.writing import PARTIAL
from ludogym.envs.authoring.words import listing
from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.envs.registry import find_game
from ludogym.policies.loading import BOT_NAMES, LEARNED, load_policies

_Dataset = Any  # A `ludogym.Dataset`. It exports itself through this module, which therefore cannot import it.


def check_minari(dataset_id: str) -> Path:
    """Where the dataset would go. Refuses a missing extra, and an id that is malformed or in use."""
    try:
        import h5py  # noqa: F401
        from minari.dataset.minari_dataset import parse_dataset_id
        from minari.storage import get_dataset_path
    except ImportError:
        raise LudogymError("Minari is not installed: pip install 'ludogym[minari]'") from None
    try:
        parse_dataset_id(dataset_id)
    except (TypeError, ValueError):
        raise LudogymError(f"a Minari id is written as facestamp/expert-v0, not {shown(dataset_id)}") from None
    if (folder := Path(get_dataset_path(dataset_id))).exists():
        raise LudogymError(f"the Minari dataset {shown(dataset_id)} exists in {shown_path(folder)}: name a new version")
    return folder


def write_minari(data: _Dataset, dataset_id: str) -> None:
    """It is filled in a hidden folder and then renamed, so that the id never names half a dataset."""
    folder = check_minari(dataset_id)
    partial = folder.with_name(f".{folder.name}.{secrets.token_hex(4)}{PARTIAL}")
    env = _environment(data)
    try:
        with deferred_interrupt():
            try:
                _create(data, dataset_id, env)
            except OSError:
                shutil.rmtree(folder, ignore_errors=True)
                raise
            folder.rename(partial)
        _fill(data, partial)
        partial.rename(folder)
    except (OSError, RuntimeError) as error:  # HDF5 raises either on a full disk.
        raise LudogymError(
            f"cannot write the Minari dataset in {shown_path(folder)}: {printable(str(error))}"
        ) from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _environment(data: _Dataset) -> gymnasium.Env[Any, Any]:
    """Only a built-in bot is named as the opponent: another name might make whoever opens the dataset import code."""
    name, *others = set(data.names)
    opponents = {"opponents": name} if not others and name in (*BOT_NAMES, *LEARNED) and _loads(name, data) else {}
    return gymnasium.make(find_game(data.setup.game).env_id, **{**data.setup.options, **opponents})


def _loads(name: str, data: _Dataset) -> bool:
    """A user's bot may be labelled like a built-in one that this game lacks."""
    try:
        load_policies([name], data.setup)
    except LudogymError:
        return False
    return True


def _create(data: _Dataset, dataset_id: str, env: gymnasium.Env[Any, Any]) -> None:
    """An empty dataset."""
    import minari

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "`.*` is set to None")  # The author's name, address and code.
        minari.create_dataset_from_buffers(
            dataset_id,
            [],
            env,
            algorithm_name=", ".join(dict.fromkeys(data.names)),
            description=f"{len(data.seeds):,} games of {data.setup.game} by {listing(data.names)}, seed {data.seed}.",
            requirements=[f"ludogym>={version('ludogym')}"],
        )


def _fill(data: _Dataset, folder: Path) -> None:
    from minari.dataset.minari_storage import MinariStorage

    storage, turns = MinariStorage.read(folder / "data"), list(_turns(data))
    storage.update_episodes(_episode(data, *turn) for turn in turns)
    storage.update_episode_metadata(
        {"game": game, "seat": seat, "bot": data.names[data.bots[game, seat]]} for game, seat, _ in turns
    )


def _turns(data: _Dataset) -> Iterator[tuple[int, int, Any]]:
    """Each game and seat, with its rows. A seat that was never asked has no episode."""
    starts = np.searchsorted(data.games, np.arange(len(data.seeds) + 1))
    for game, seat in np.ndindex(data.bots.shape):
        if len(rows := starts[game] + np.flatnonzero(data.seats[starts[game] : starts[game + 1]] == seat)):
            yield game, seat, rows


def _episode(data: _Dataset, game: int, seat: int, rows: Any) -> Any:
    from minari.data_collector import EpisodeBuffer

    last = rows == rows[-1]
    final_mask = np.arange(data.setup.num_actions) == data.setup.num_actions - 1  # As the environments have it.
    return EpisodeBuffer(
        observations=np.vstack([data.observations[rows], data.final_observations[game, seat]]),
        actions=data.actions[rows],
        rewards=np.where(last, data.returns[rows], 0).astype(np.float64),
        terminations=last,
        truncations=np.zeros_like(last),
        infos={"action_mask": np.vstack([data.masks[rows], final_mask]).astype(np.int8)},
    )
