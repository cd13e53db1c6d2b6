"""The words in which a decision is put to a language model.

`ludogym/Text-v0`, `from_text` and the chat-format export all build on these. They are that environment's observations,
so a change to the wording takes a new id.
"""

from collections.abc import Sequence

from ludogym.envs._text.replies import Unusable, read_move
from ludogym.envs.game import Game

# It shows no placeholder such as "Move: N", which a weak model copies as it stands.
_REQUEST = 'End your reply with a line that has only "Move:" and the number of your move.'


class Decision:
    """The choice before the seat to act in a live game.

    Attributes:
        seat: The seat to act.
        actions: Its legal actions, in the order in which they are listed.
        moves: The same in words.
    """

    def __init__(self, game: Game) -> None:
        self._game = game
        self.seat = int(game.state.player)
        self.actions = game.legal_actions()
        self.moves = [game.describe(action) for action in self.actions]

    @property
    def is_forced(self) -> bool:
        """Whether there is only one legal move, so that no model need be asked."""
        return len(self.actions) == 1

    def text(self, history: Sequence[str], since: str) -> str:
        """The seat's view, its numbered moves, and how to answer. The arguments are those of `view_text`."""
        listed = [f"{number}. {move}" for number, move in enumerate(self.moves, 1)]
        view = view_text(self._game, self.seat, history, since)
        return "\n\n".join([view, "\n".join(["Your legal moves:", *listed]), f"You may think first. {_REQUEST}"])

    def prompt(self, rules: str, history: Sequence[str]) -> str:
        """All that a model without memory needs. What changes least comes first, so that a server can cache it."""
        return f"You are playing a game. These are its rules.\n\n{rules}\n\n{self.text(history, 'so far')}"

    def read(self, reply: str) -> int | Unusable:
        """The action that a reply chooses, or why it chooses none."""
        others = set(range(self._game.setup.num_actions)).difference(self.actions)
        found = read_move(reply, self.moves, [self._game.describe(action) for action in sorted(others)])
        return found if isinstance(found, Unusable) else self.actions[found]

    def reply_for(self, action: int) -> str:
        """The reply that a model should give in order to play this legal action."""
        return f"Move: {self.actions.index(action) + 1}"


def view_text(game: Game, seat: int, history: Sequence[str], since: str) -> str:
    """Who the seat plays for, what it has seen happen, and the table as it sees it.

    Args:
        game: The game, which may be over.
        seat: The viewer.
        history: The sentences of the seat's history that are to be told.
        since: The time that they cover, as in "so far".
    """
    parts = [f"You are {game.setup.sides[game.setup.seat_sides[seat]]}."]
    if history:
        parts.append("\n".join([f"What has happened {since}:", *history]))
    parts.append(f"The table{' at the end' if game.is_over else ''}:\n{game.text(seat)}")
    return "\n\n".join(parts)


def prompt_again(prompt: str, problem: Unusable) -> str:
    """The prompt for another attempt. The model has no memory of the last one, so it is told what went wrong."""
    return f"{prompt}\n\nYou were asked this before, and your reply could not be used: {problem.reason}. {_REQUEST}"
