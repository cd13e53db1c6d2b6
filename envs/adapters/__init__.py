"""The games as other libraries step them: Gymnasium, its batches, and PettingZoo."""

from ludogym._api import public

__getattr__, __dir__, __all__ = public(__name__, __file__)
