"""A training configuration as a TOML file."""

import tomllib
from pathlib import Path
from typing import Any

from ludogym.envs.errors import LudogymError, one_of, printable
from ludogym.envs.text_files import read_text
from ludogym.training.config import TrainConfig

MAX_FILE_BYTES = 1 << 20


def read_config(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """A TOML file's settings, and the game options of its [game] table. A deck's path counts from the file."""
    try:
        settings = _plain_keys(tomllib.loads(read_text(path, MAX_FILE_BYTES)))
        one_of("version", settings.pop("version", 1), [1])
        options = settings.pop("game", {})
        if not isinstance(options, dict):
            raise LudogymError("[game] must be a table of game options; the game itself is named on the command line")
        options = _plain_keys(options)
        TrainConfig.from_dict(settings)
    except (ValueError, RecursionError) as error:
        raise LudogymError(f"{printable(str(path))}: {error}") from None
    if isinstance(options.get("deck"), str):
        options["deck"] = path.parent / options["deck"]
    return settings, options


def _plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    """Keys may be spelled like flags, and in any case."""
    plain = {key.lower().replace("-", "_"): value for key, value in table.items()}
    if len(plain) < len(table):
        raise LudogymError("a setting is given twice, in two spellings")
    return plain
