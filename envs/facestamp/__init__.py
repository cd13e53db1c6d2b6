"""FaceStamp: match cards to be the first to complete a face."""

from ludogym.envs.authoring.contract import GameSpec
from ludogym.envs.facestamp import _rulebook, cards, invariants, likeness, observation, options, rules, text
from ludogym.envs.facestamp._events import witness
from ludogym.envs.facestamp.state import STAMPS_TO_WIN, Event

__all__ = ["SPEC"]

SPEC = GameSpec(
    name="facestamp",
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
    picture="ludogym.envs.facestamp.picture:draw",
    arrange="ludogym.envs.facestamp._positions:arrange",
    decode="ludogym.envs.facestamp._decoding:decode",
    witness=witness,
    events=tuple(event.name.lower() for event in Event),
    capped=lambda states: (states["turns"] >= states["max_turns"]) & (states["stamps"].max(axis=1) < STAMPS_TO_WIN),
    likeness=likeness.likeness,
    tables=tuple({"num_players": players} for players in (2, 2, 3, 4, 4)),
)
