"""What a game's rules import.

Attributes:
    Array: NumPy's array type, for annotations.
    MAX_SEATS: The most seats or sides at a table, 4.
    NOBODY: -1, where there is no seat or side.
    NO_CARD: -1, where there is no card.
    NO_EVENT: 0, the type of no event. From `witness`, it hides the whole event.
    UNKNOWN: -1, for the part of an event that a seat may not know.
"""

from ludogym._api import public

__getattr__, __dir__, __all__ = public(__name__, __file__)
