"""BeffaBabbo's second lens (feature extractor). It adds three things to the first, which is in `lens.py`.

They are a forecast of how each column will open (`_forecast.py`), an estimate of the thieves that rivals keep in hand,
and features of how near the game is to being decided. Released networks depend on every feature, so none may change.
"""

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.beffababbo.cards import Type
from ludogym.envs.beffababbo.state import CIRCLE, EXPERT, FEW, GIFT, MANY, POLICE, Kit, Phase
from ludogym.policies.beffababbo._forecast import KEPT, Forecast, guess_parcels, new_forecast, open_column
from ludogym.policies.beffababbo.lens import (
    POWERS,
    Outlook,
    _read_move,
    _read_table,
    effect,
    new_outlook,
    note_move,
    note_position,
)
from ludogym.policies.beffababbo.reading import ME, gifts_won
from ludogym.policies.lens import Lens, note

OWN_THIEVES = POWERS + Type.THIEF - Type.BOMB  # Where the outlook's counts hold the thieves' values, by character.


@rule
def threat(kit: Kit, seen: Array, outlook: Outlook, character: int) -> float:
    """The expected total value of a rival's own thieves in its hand. Players tend to keep those for attacks."""
    cards = seen[kit.layout.sizes + character] / FEW
    return min(4 * outlook.unseen[OWN_THIEVES + character] * min(cards, 5), 3) * (character != ME)


@rule
def write_outcome_features(
    kit: Kit, seen: Array, outlook: Outlook, forecast: Forecast, action: int, out: Array, at: int
) -> int:
    """Write what a move is expected to gain once its column is opened, and what it leaves for the rest of the row."""
    type, value, owner, target, _ = _read_move(kit, seen, outlook, action)
    placing = outlook.phase == Phase.PLACE
    stake = outlook.stakes[target]
    turned = forecast.turned[target]
    guard = forecast.guards[target, int(type == Type.THIEF)] * (type != GIFT)
    gain = effect(outlook, type, value, owner, target) * (turned * (1 - guard) if placing else 1.0)
    at = note(out, at, (2 * gain, turned * placing, forecast.robbed[target] * placing, guard * placing))
    at = note(out, at, (forecast.kept[target], forecast.stolen[target], threat(kit, seen, outlook, target)))
    at = note(out, at, (2 * stake * turned * placing * (type == Type.COURIER), 2 * stake * (EXPERT <= type <= POLICE)))
    cards = seen[kit.layout.sizes + ME] / FEW - (action < kit.num_kinds)
    gifts = outlook.hand[GIFT] - (type == GIFT)
    thieves = outlook.hand[Type.THIEF + ME] - (action < kit.num_kinds and type == Type.THIEF and owner == ME)
    spare = cards - (CIRCLE - 1 - outlook.column) * placing
    at = note(out, at, (min(max(gifts - max(spare, 0), 0), 3), min(thieves, max(spare, 0), 2)))
    left = seen[kit.layout.gifts_left] / MANY
    lead = gifts_won(kit, seen, ME) - gifts_won(kit, seen, target)
    return note(out, at, (target != ME and lead > left, target != ME and lead == left, type == GIFT and gifts < 1))


@rule
def write_ending_features(kit: Kit, seen: Array, outlook: Outlook, forecast: Forecast, out: Array, at: int) -> int:
    """Write each column's forecast, each rival's threat, and how the lead compares with the gifts that are left."""
    left = seen[kit.layout.gifts_left] / MANY
    best = 0.0
    coming = 0.0
    for character in range(CIRCLE):
        best = max(best, gifts_won(kit, seen, character) * (character != ME))
        coming += forecast.kept[character] + forecast.stolen[character]
        at = note(out, at, (forecast.kept[character], forecast.stolen[character], forecast.turned[character]))
    lead = gifts_won(kit, seen, ME) - best
    held = outlook.hand[GIFT]
    for rival in range(1, CIRCLE):
        at = note(out, at, (threat(kit, seen, outlook, rival),))
    at = note(out, at, (lead > left, lead + left < 0, lead + left < 1, min(max(lead / (left + 1), -2), 2)))
    at = note(out, at, (min(max(lead, -16), 16) / 8, left < 3, 0 < left <= held, min(coming / max(left, 1), 1)))
    return note(out, at, (4 * forecast.beliefs[KEPT, GIFT],))


@rule
def extract_features(kit: Kit, seen: Array, mask: Array, position: Array, moves: Array) -> int:
    """Write the features of the position and of each legal move. Returns how many the position has."""
    outlook = new_outlook()
    forecast = new_forecast()
    at = 0
    unseen = _read_table(kit, seen, outlook)
    guess_parcels(kit, seen, outlook, forecast)
    for column in range(CIRCLE):
        open_column(kit, seen, outlook, forecast, column)
    for action in range(len(mask)):
        if mask[action]:
            at = note_move(kit, seen, outlook, action, moves, at)
            at = write_outcome_features(kit, seen, outlook, forecast, action, moves, at)
    at = note_position(kit, seen, outlook, unseen, position)
    return write_ending_features(kit, seen, outlook, forecast, position, at)


LENS = Lens(extract_features, position_notes=172, move_notes=57, integers=True)
