"""The error messages for a bot's faults."""

from ludogym.envs.errors import PolicyError, printable, shown
from ludogym.envs.game import Game

BOT_FAULTS = (Exception, SystemExit)  # A bot that calls sys.exit must not end a match as if all were well.


def policy_name(policy: object) -> str:
    return printable(str(getattr(policy, "name", type(policy).__name__)))


def raised(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"tried to end the program, with SystemExit({shown(error.code)})"
    return f"raised {type(error).__name__}: {printable(str(error))}"


def blame(policy: object, name: str | None, fault: str, game: Game | None = None, asked: int = 1) -> PolicyError:
    """The error for a fault, with the position that the bot was given: the first, if it was given `asked` of them."""
    message = f"bot '{printable(name) if name else policy_name(policy)}' {fault}"
    if game is not None:
        which = f"The first of the {asked} positions it was given" if asked > 1 else "The position"
        seat = int(game.state.player)
        message += f"\n{which} (seat {seat}, game seed {game.seed}):\n{game.text(seat)}"
    error = PolicyError(message)
    vars(error)["bot"] = name or policy_name(policy)  # For the arena, which keeps count of each bot's faults.
    return error
