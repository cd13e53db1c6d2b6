"""The games, and the ways to step them."""

from ludogym._api import public

__getattr__, __dir__, __all__ = public(__name__, __file__)
