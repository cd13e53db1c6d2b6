"""BeffaBabbo: bluff with face-down parcels to win the most gifts."""

from ludogym.envs.authoring.contract import GameSpec
from ludogym.envs.beffababbo import _rulebook, cards, invariants, observation, options, rules, text
from ludogym.envs.beffababbo._events import witness
from ludogym.envs.beffababbo.state import Event

__all__ = ["SPEC"]

SPEC = GameSpec(
    name="beffababbo",
    proceed=rules.proceed,
    legal=rules.legal,
    act=rules.act,
    observe=observation.observe,
    reveal=observation.reveal,
    redeal=observation.redeal,
    configure=options.configure,
    default_deck=cards.DEFAULT_DECK,
    card_name=cards.card_name,
    check=invariants.check,
    describe=text.describe,
    narrate=text.narrate,
    text=text.text,
    rules=_rulebook.rules,
    picture="ludogym.envs.beffababbo.picture:draw",
    arrange="ludogym.envs.beffababbo._positions:arrange",
    decode="ludogym.envs.beffababbo._decoding:decode",
    witness=witness,
    events=tuple(event.name.lower() for event in Event),
    capped=lambda states: (states["won"].sum(axis=1) < states["gifts"]) & (states["forfeited"] == 0),
    tables=(
        *[{"num_players": 4}] * 9,
        *({"num_players": 4, "gifts": gifts} for gifts in (40, 60)),
        {"num_players": 4, "thief_attack": False},
        *({"num_players": 3, "gifts": gifts} for gifts in (20, 20, 40)),
        *({"num_players": 2, "gifts": gifts} for gifts in (20, 60)),
        {"characters": ("Santa", "Bunny")},
        *({"num_players": 1, "gifts": gifts} for gifts in (20, 40)),
    ),
)
