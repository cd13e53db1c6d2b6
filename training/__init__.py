"""Self-play, and what your own training loop needs."""

from ludogym._api import public

__getattr__, __dir__, __all__ = public(__name__, __file__)
