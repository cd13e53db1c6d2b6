from .compiler import rule as rule
from .contract import GameSpec as GameSpec, Likeness as Likeness, require as require
from .deck import load_deck as load_deck
from .layout import Layout as Layout, section as section
from .record import Array as Array, Record as Record, field as field, named as named
from .table import (
    MAX_SEATS as MAX_SEATS,
    NO_CARD as NO_CARD,
    NO_EVENT as NO_EVENT,
    NOBODY as NOBODY,
    UNKNOWN as UNKNOWN,
    Kit as Kit,
    Status as Status,
    Table as Table,
    allow as allow,
    ask as ask,
    fill as fill,
    finish as finish,
    is_asked as is_asked,
    leaders as leaders,
    roll as roll,
    share as share,
    tell as tell,
)
