"""A belief model for BeffaBabbo's second lens: what the face-down parcels hold, and how each column will open.

The belief about a parcel depends on who placed it and in whose column. The forecast then follows each column from the
top down, tracking the probabilities that parcels are turned, bombed or stolen.
"""

import numpy as np

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array, Record, field
from ludogym.envs.beffababbo.cards import Type
from ludogym.envs.beffababbo.piles import after
from ludogym.envs.beffababbo.state import CARD_WIDTH, CIRCLE, EXPERT, FEW, GIFT, OPEN, POLICE, ROWS, VALUE_AT, Kit
from ludogym.policies._inference.stack import stack_floats, stack_record
from ludogym.policies.beffababbo.lens import Outlook
from ludogym.policies.beffababbo.reading import ME, is_filled, standing

TYPES = 6
DEEPEST = 3  # No card reaches more than three parcels of a column.
BOMB = Type.BOMB.value
THIEF = Type.THIEF.value
# Where a hidden card can be: placed by a dummy, in its placer's own column, in another's column, or kept in hand.
FROM_DECK, FOR_ITSELF, FOR_ANOTHER, KEPT, PLACES = range(5)
# How much likelier than chance each type is in each place, counted in self-play. Released networks depend on these.
PLACEMENT_ODDS = np.array(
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
    """The belief about hidden parcels, and the expected outcome of opening each column."""

    beliefs: Array = field(np.float32, PLACES, TYPES)  # The probability of each type of card, in each place.
    bombs: Array = field(np.float32, DEEPEST)  # At index n: the share of the unseen bombs that reach over n parcels.
    thieves: Array = field(np.float32, DEEPEST)  # The same for the unseen thieves.
    kept: Array = field(np.float32, CIRCLE)  # For each column, the expected gifts that reach its Safe zone.
    stolen: Array = field(np.float32, CIRCLE)  # The expected gifts that thieves take from it.
    turned: Array = field(np.float32, CIRCLE)  # The probability that the observer's parcel there is turned.
    robbed: Array = field(np.float32, CIRCLE)  # The probability that a thief takes that parcel.
    guards: Array = field(np.float32, CIRCLE, 2)  # The probabilities that an expert, and police, stand by then.


new_forecast = stack_record(Forecast)


@rule
def guess_parcels(kit: Kit, seen: Array, outlook: Outlook, forecast: Forecast) -> None:
    """Fill in the belief about each kind of place, and how deep the unseen bombs and thieves reach.

    A player who has a gift gives it to itself, so its own column holds one about as often as its hand did.
    """
    shares = stack_floats(TYPES)
    for type in range(TYPES):
        shares[type] = outlook.unseen[type]
    for owner in range(1, CIRCLE):
        shares[THIEF] += outlook.unseen[THIEF + owner]
    own = np.float32(0.9) * (ONE - (ONE - shares[GIFT]) ** DEALT)
    spare = max(DEALT * shares[GIFT] - own, np.float32(0)) / np.float32(DEALT - 1)
    for place in range(PLACES):
        gift = shares[GIFT] if place == FROM_DECK else own if place == FOR_ITSELF else spare
        rest = np.float32(1e-6)
        for type in range(GIFT + 1, TYPES):
            rest += shares[type] * PLACEMENT_ODDS[place, type]
        each = (ONE - gift) / rest
        for type in range(TYPES):
            forecast.beliefs[place, type] = gift if type == GIFT else shares[type] * PLACEMENT_ODDS[place, type] * each
    for kind in range(kit.num_kinds):
        copies = seen[kit.layout.unseen + kind]
        type = kit.type[kind]
        for depth in range(DEEPEST):
            forecast.bombs[depth] += copies if (type == BOMB) & (kit.value[kind] > depth) else np.float32(0)
            forecast.thieves[depth] += copies if (type == THIEF) & (kit.value[kind] > depth) else np.float32(0)
    for depth in range(DEEPEST - 1, -1, -1):
        forecast.bombs[depth] /= max(forecast.bombs[0], np.float32(FEW))
        forecast.thieves[depth] /= max(forecast.thieves[0], np.float32(FEW))


@rule
def open_column(kit: Kit, seen: Array, outlook: Outlook, forecast: Forecast, column: int) -> None:
    """Forecast the opening of one column, treating all events as independent. Rows still to be placed count as filled.

    It also overwrites the outlook's `gifts` for this column, from this model's belief.
    """
    layout = kit.layout
    zero = np.float32(0)
    expert = np.float32(standing(kit, seen, OPEN, column, 0) > 0)
    police = np.float32(standing(kit, seen, OPEN, column, 1) > 0)
    # The probabilities that this parcel and the next two are removed unturned (gone), and that a thief does it (taken).
    gone = gone_2 = gone_3 = taken = taken_2 = taken_3 = zero
    sums = outlook.gifts[column]
    depth = 0
    placing = seen[layout.opening] == 0
    for row in range(ROWS - 1, -1, -1):
        placer = after(outlook.first, row)
        turned = max(ONE - gone, zero)
        filled = is_filled(kit, seen, column, row)
        if placer == ME:
            forecast.turned[column] = turned
            forecast.robbed[column] = taken
            forecast.guards[column, 0] = expert
            forecast.guards[column, 1] = police
        if not (filled | (placing & (row >= outlook.row))):
            continue
        if placer == ME:
            card = seen[layout.my_parcels + column * CARD_WIDTH :]
            value = card[VALUE_AT] / np.float32(FEW)
            bomb_2 = thief_2 = np.float32(value > 1)
            bomb_3 = thief_3 = np.float32(value > 2)
        else:
            place = FROM_DECK if not seen[layout.players + placer] else FOR_ITSELF if placer == column else FOR_ANOTHER
            card = forecast.beliefs[place]
            bomb_2 = forecast.bombs[1]
            bomb_3 = forecast.bombs[2]
            thief_2 = forecast.thieves[1]
            thief_3 = forecast.thieves[2]
        forecast.kept[column] += card[GIFT] * turned
        forecast.stolen[column] += card[GIFT] * taken
        bomb = turned * card[BOMB]
        thief = turned * card[THIEF]
        blast = bomb * (ONE - expert)
        theft = thief * (ONE - police)
        expert += (ONE - expert) * turned * card[EXPERT] - expert * bomb
        police += (ONE - police) * turned * card[POLICE] - police * thief
        gone = gone_2 + blast + theft
        gone_2 = gone_3 + blast * bomb_2 + theft * thief_2
        gone_3 = blast * bomb_3 + theft * thief_3
        taken = taken_2 + theft
        taken_2 = taken_3 + theft * thief_2
        taken_3 = theft * thief_3
        sums[depth + 1] = sums[depth] + card[GIFT] * np.float32(filled)
        depth += filled
    for deeper in range(depth + 1, ROWS + 1):
        sums[deeper] = sums[depth]
