"""Who plays: random, scripted and search bots, trained networks, and users' own models."""

from ludogym._api import public

__getattr__, __dir__, __all__ = public(__name__, __file__)
