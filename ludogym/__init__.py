"""Ludogym: card games for reinforcement learning. Importing it registers the environments."""

from ludogym import _startup  # noqa: F401  # First, since the other imports take a moment.
from ludogym._api import public
from ludogym._registration import register_known_games

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = public(__name__, __file__)

register_known_games()
