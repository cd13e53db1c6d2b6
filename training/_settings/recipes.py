"""Recipes: named settings for each game. They are the TOML files in recipes/, which `--config` reads as well."""

from importlib.resources import as_file, files
from importlib.resources.abc import Traversable
from typing import Any

from ludogym.envs.errors import LudogymError, one_of
from ludogym.training._settings.config import RECIPES
from ludogym.training._settings.config_file import read_config


def has_recipe(game: str, name: str) -> bool:
    return _resource(game, name).is_file()


def read_recipe(game: str, name: Any) -> dict[str, Any]:
    if not has_recipe(game, one_of("recipe", name, RECIPES)):
        raise LudogymError(f"{game} has no recipe '{name}': leave it out, and give settings", subject="recipe")
    with as_file(_resource(game, name)) as path:
        return read_config(path)[0]


def _resource(game: str, name: str) -> Traversable:
    return files("ludogym.training") / "recipes" / f"{game}-{name}.toml"
