"""Exporting a dataset to Minari. An episode is one seat's game, as the Gymnasium environment would show it."""

import pickle
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from ludogym.arena._datasets import minari_writer
from ludogym.envs._io.scratch import scratch
from ludogym.envs._io.text_files import shown_path
from ludogym.envs.authoring.words import listing
from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.envs.registry import find_game
from ludogym.envs.setup import Setup
from ludogym.policies._shipped import NUMBERED
from ludogym.policies.loading import BOT_NAMES, load_policies

_Dataset = Any  # A `ludogym.Dataset`. That class calls this module, which therefore cannot import it.
# d3rlpy needs the environment to have a step limit. Games end by their own rules long before this one.
MAX_EPISODE_STEPS = 1_000_000_000


def check_minari(dataset_id: str) -> Path:
    """The folder that the dataset would go into. Refuses a missing extra, and an id that is malformed or in use."""
    try:
        import h5py  # noqa: F401
        from minari.dataset.minari_dataset import parse_dataset_id
        from minari.storage import get_dataset_path
    except ImportError:
        raise LudogymError("Minari is not installed: pip install 'ludogym[minari]'") from None
    try:
        parse_dataset_id(dataset_id)
    except (TypeError, ValueError):
        raise LudogymError(
            f"a Minari dataset_id is written as facestamp/expert-v0, not {shown(dataset_id)}", subject="dataset_id"
        ) from None
    if (folder := Path(get_dataset_path(dataset_id))).exists():
        raise LudogymError(f"the Minari dataset {shown(dataset_id)} exists in {shown_path(folder)}: name a new version")
    return folder


def check_opponents(opponents: Any, setup: Setup) -> None:
    """Refuse any but a built-in bot. Another name might make whoever opens the dataset import code."""
    if opponents is not None and not _is_built_in(opponents, setup):
        raise LudogymError(
            f"the opponents of a Minari dataset's environment must be one built-in bot that plays this game and deck, "
            f"such as 'random', not {shown(opponents)}",
            subject="opponents",
        )


def write_minari(data: _Dataset, dataset_id: str, opponents: str | None) -> None:
    """Write the dataset in a hidden folder and then rename it, so that the id never names half a dataset."""
    folder = check_minari(dataset_id)
    check_opponents(opponents, data.setup)
    try:
        _create_namespace(dataset_id)
        with scratch(folder) as temporary:
            temporary.mkdir()
            _create_empty(data, dataset_id, opponents, temporary / "data")
            _add_episodes(data, temporary / "data")
            temporary.rename(folder)
    except OSError as error:
        cause = printable(error.strerror or str(error))
        raise LudogymError(f"cannot write the Minari dataset in {shown_path(folder)}: {cause}") from None


def _is_built_in(name: Any, setup: Setup) -> bool:
    """Whether this names a built-in bot that can play here. A user's bot may be labelled like one that a game lacks."""
    if not isinstance(name, str) or not (name in BOT_NAMES or NUMBERED.fullmatch(name)):
        return False
    try:
        load_policies([name], setup)
    except LudogymError:
        return False
    return True


def _create_namespace(dataset_id: str) -> None:
    from minari.namespace import create_namespace, list_local_namespaces

    namespace = dataset_id.rpartition("/")[0]
    if namespace and namespace not in list_local_namespaces():
        create_namespace(namespace)


def _create_empty(data: _Dataset, dataset_id: str, opponents: str | None, folder: Path) -> None:
    """Write the dataset's description and its environment, whose opponent is by default the last built-in bot."""
    import minari
    from minari.dataset.minari_storage import MinariStorage

    names = list(dict.fromkeys(data.names))
    if opponents is None:
        opponents = next((name for name in reversed(data.names) if _is_built_in(name, data.setup)), None)
    options = data.setup.options | ({} if opponents is None else {"opponents": opponents})
    env: Any = gymnasium.make(find_game(data.setup.game).env_id, max_episode_steps=MAX_EPISODE_STEPS, **options)
    storage = MinariStorage.new(folder, env.observation_space, env.action_space, env.spec)
    storage.update_metadata(
        {
            "dataset_id": dataset_id,
            "minari_version": minari.__version__,
            "algorithm_name": ", ".join(names),
            "description": _description(data, str(env.unwrapped.opponents)),
            "requirements": [f"ludogym>={version('ludogym')}"],
            "provenance": data.provenance,
        }
    )


def _description(data: _Dataset, opponents: str) -> str:
    stopped = "" if data.complete else ", stopped early"
    text = f"{len(data.seeds):,} games of {data.setup.game} by {listing(data.names)}, seed {data.seed}{stopped}."
    if opponents not in data.names:
        text += (
            f" The opponent in its environment, {opponents}, did not play in them: choose another with "
            "recover_environment(opponents=...)."
        )
    return text


def _add_episodes(data: _Dataset, folder: Path) -> None:
    """Stream the episodes to `minari_writer` in a child process, and raise `OSError` if that fails."""
    command = [sys.executable, "-P", minari_writer.__file__, str(folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as writer:
        assert writer.stdin
        try:
            with suppress(BrokenPipeError):  # The writer has failed, and has printed why.
                for episode in _episodes(data):
                    pickle.dump(episode, writer.stdin)
            report = writer.communicate(pickle.dumps(None))[0].decode(errors="replace").strip()
        finally:
            writer.kill()
            with suppress(BrokenPipeError):
                writer.stdin.close()
    if writer.returncode:
        cause = re.search(r"error message = '(.*?)'", report)  # HDF5 quotes the system's message in a long one.
        raise OSError(cause[1] if cause else report[:200] or f"HDF5 crashed with status {writer.returncode}")


def _episodes(data: _Dataset) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Yield the arrays and the metadata of each seat's game. A seat that was never asked has no episode."""
    starts = np.searchsorted(data.games, np.arange(len(data.seeds) + 1))
    final_mask = np.arange(data.setup.num_actions) == data.setup.num_actions - 1  # As in the environments.
    for game, seat in np.ndindex(data.bots.shape):
        rows = starts[game] + np.flatnonzero(data.seats[starts[game] : starts[game + 1]] == seat)
        if not len(rows):
            continue
        last = rows == rows[-1]
        arrays = {
            "observations": np.vstack([data.observations[rows], data.final_observations[game, seat]]),
            "actions": data.actions[rows],
            "rewards": np.where(last, data.returns[rows], 0).astype(np.float64),
            "terminations": last,
            "truncations": np.zeros_like(last),
            "infos": {"action_mask": np.vstack([data.masks[rows], final_mask]).astype(np.int8)},
        }
        yield arrays, {"game": game, "seat": seat, "bot": data.names[data.bots[game, seat]]}
