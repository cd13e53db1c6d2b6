"""BeffaBabbo's `greedy` bot, which does whatever helps at once, and ignores the score and later turns."""

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.beffababbo.cards import Type
from ludogym.envs.beffababbo.state import CIRCLE, EXPERT, OPEN, POLICE, SAFE, Kit, Phase
from ludogym.policies.beffababbo.reading import ME, standing, which


@rule
def greedy(kit: Kit, seen: Array, mask: Array, seed: int, scores: Array) -> None:
    """Score the legal moves.

    It places good cards in its own column and harmful ones in the others', attacks only with its own thieves, never
    redirects a courier, and lays a defence wherever none stands.
    """
    phase = which(seen, kit.layout.phase, Phase.TURN.value)
    own_column = which(seen, kit.layout.column, CIRCLE) == ME
    for kind in range(kit.num_kinds):
        own_thief = kit.type[kind] == Type.THIEF and kit.owner[kind] == ME
        if phase == Phase.PLACE:
            help = 2 if kit.type[kind] == Type.GIFT else 1 if kit.type[kind] == Type.COURIER else 0
            harm = kit.value[kind] if kit.type[kind] == Type.BOMB or kit.type[kind] == Type.THIEF else 0
            scores[kind] = help - harm if own_column else harm * (2 if own_thief else 1) - help
        elif phase == Phase.ATTACK:
            scores[kind] = kit.value[kind] if own_thief else -1
        elif phase == Phase.REDIRECT:
            scores[kind] = -1
        elif EXPERT <= kind <= POLICE:
            zone = OPEN if phase == Phase.DEFEND_OPEN else SAFE
            scores[kind] = -1 if standing(kit, seen, zone, ME, kind - EXPERT) else 1
