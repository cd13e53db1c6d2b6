"""What lies in BeffaBabbo's face-down parcels, going by who placed them where, and how each column will then open."""

import numpy as np

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array, Record, field
from ludogym.envs.beffababbo.cards import Type
from ludogym.envs.beffababbo.piles import after
from ludogym.envs.beffababbo.state import CARD_WIDTH, CIRCLE, EXPERT, FEW, GIFT, OPEN, POLICE, ROWS, VALUE_AT, Kit
from ludogym.policies._inference.stack import stack_floats, stack_record
from ludogym.policies.beffababbo.lens import Outlook
from ludogym.policies.beffababbo.reading import ME, is_filled, standing

TYPES, DEEPEST = 6, 3  # No card reaches more than three parcels of a column.
BOMB, THIEF = Type.BOMB.value, Type.THIEF.value
FROM_DECK, FOR_ITSELF, FOR_ANOTHER, KEPT, PLACES = range(5)
# The odds of each type in such a place, against chance, counted in self-play. Saved weights depend on them.
HABITS = np.array(
    [  # gift, expert, police, bomb, courier, thief
        [1.0, 1.0, 1.0, 1.0, 1.0, 1.0],
        [2.2, 0.9, 0.2, 0.7, 0.2, 0.6],
        [0.4, 1.2, 1.4, 1.2, 1.4, 1.2],
        [0.5, 1.0, 1.1, 1.4, 1.1, 1.5],
    ],
    np.float32,
)
DEALT = 5
ONE = np.float32(1)


class Forecast(Record):
    guesses: Array = field(np.float32, PLACES, TYPES)  # The chance of each type of card, in each kind of place.
    bombs: Array = field(np.float32, DEEPEST)  # The share of the unseen bombs that reach deeper than so many parcels,
    thieves: Array = field(np.float32, DEEPEST)  # and of the thieves.
    kept: Array = field(np.float32, CIRCLE)  # For each column, the gifts to expect in its Safe zone,
    stolen: Array = field(np.float32, CIRCLE)  # and in the hands of thieves.
    turned: Array = field(np.float32, CIRCLE)  # The chance that this seat's slot there is turned,
    robbed: Array = field(np.float32, CIRCLE)  # that a thief takes it,
    guards: Array = field(np.float32, CIRCLE, 2)  # and that an expert, or police, stand by then.


new_forecast = stack_record(Forecast)


@rule
def guess_parcels(kit: Kit, seen: Array, outlook: Outlook, forecast: Forecast) -> None:
    """A player with a gift gives it to itself, so its own column has one as often as its hand does."""
    shares = stack_floats(TYPES)
    for type in range(TYPES):
        shares[type] = outlook.unseen[type]
    for owner in range(1, CIRCLE):
        shares[THIEF] += outlook.unseen[THIEF + owner]
    own = np.float32(0.9) * (ONE - (ONE - shares[GIFT]) ** DEALT)
    spare = max(DEALT * shares[GIFT] - own, np.float32(0)) / np.float32(DEALT - 1)
    for place in range(PLACES):
        gift, rest = shares[GIFT] if place == FROM_DECK else own if place == FOR_ITSELF else spare, np.float32(1e-6)
        for type in range(GIFT + 1, TYPES):
            rest += shares[type] * HABITS[place, type]
        each = (ONE - gift) / rest
        for type in range(TYPES):
            forecast.guesses[place, type] = gift if type == GIFT else shares[type] * HABITS[place, type] * each
    for kind in range(kit.num_kinds):
        copies, type = seen[kit.layout.unseen + kind], kit.type[kind]
        for depth in range(DEEPEST):
            forecast.bombs[depth] += copies if (type == BOMB) & (kit.value[kind] > depth) else np.float32(0)
            forecast.thieves[depth] += copies if (type == THIEF) & (kit.value[kind] > depth) else np.float32(0)
    for depth in range(DEEPEST - 1, -1, -1):
        forecast.bombs[depth] /= max(forecast.bombs[0], np.float32(FEW))
        forecast.thieves[depth] /= max(forecast.thieves[0], np.float32(FEW))


@rule
def open_column(kit: Kit, seen: Array, outlook: Outlook, forecast: Forecast, column: int) -> None:
    """Follow the chances down a column, as if they were independent. Rows still to be placed count as filled.

    It also rewrites the outlook's `gifts` by these guesses.
    """
    layout, zero = kit.layout, np.float32(0)
    expert, police = (
        np.float32(standing(kit, seen, OPEN, column, 0) > 0),
        np.float32(standing(kit, seen, OPEN, column, 1) > 0),
    )
    gone, gone_2, gone_3, taken, taken_2, taken_3 = zero, zero, zero, zero, zero, zero  # This parcel, and the next two.
    sums, depth, placing = outlook.gifts[column], 0, seen[layout.opening] == 0
    for row in range(ROWS - 1, -1, -1):
        placer, turned, filled = after(outlook.first, row), max(ONE - gone, zero), is_filled(kit, seen, column, row)
        if placer == ME:
            forecast.turned[column], forecast.robbed[column] = turned, taken
            forecast.guards[column, 0], forecast.guards[column, 1] = expert, police
        if not (filled | (placing & (row >= outlook.row))):
            continue
        if placer == ME:
            card = seen[layout.my_parcels + column * CARD_WIDTH :]
            value = card[VALUE_AT] / np.float32(FEW)
            bomb_2 = thief_2 = np.float32(value > 1)
            bomb_3 = thief_3 = np.float32(value > 2)
        else:
            place = FROM_DECK if not seen[layout.players + placer] else FOR_ITSELF if placer == column else FOR_ANOTHER
            card = forecast.guesses[place]
            bomb_2, bomb_3, thief_2, thief_3 = (
                forecast.bombs[1],
                forecast.bombs[2],
                forecast.thieves[1],
                forecast.thieves[2],
            )
        forecast.kept[column] += card[GIFT] * turned
        forecast.stolen[column] += card[GIFT] * taken
        bomb, thief = turned * card[BOMB], turned * card[THIEF]
        blast, theft = bomb * (ONE - expert), thief * (ONE - police)
        expert += (ONE - expert) * turned * card[EXPERT] - expert * bomb
        police += (ONE - police) * turned * card[POLICE] - police * thief
        gone, gone_2 = gone_2 + blast + theft, gone_3 + blast * bomb_2 + theft * thief_2
        gone_3 = blast * bomb_3 + theft * thief_3
        taken, taken_2, taken_3 = taken_2 + theft, taken_3 + theft * thief_2, theft * thief_3
        sums[depth + 1], depth = sums[depth] + card[GIFT] * np.float32(filled), depth + filled
    for deeper in range(depth + 1, ROWS + 1):
        sums[deeper] = sums[depth]
