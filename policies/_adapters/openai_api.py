"""`openai-api:MODEL`: a language model behind any server that speaks OpenAI's Chat Completions API.

The `openai` package makes the requests, with its own time-outs and its retries after rate limits and outages. The key
stays in the environment: the bot holds no copy that could be pickled.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from ludogym.envs._bots.language import ServerError
from ludogym.envs.errors import LudogymError, shown, whole_number
from ludogym.policies._forms import OPENAI_PREFIX
from ludogym.policies._text.bot import MAX_RETRIES, Reply, TextBot
from ludogym.policies._text.keys import without_keys

SERVER_RETRIES = 6  # With the package's pauses of 0.5 to 8 seconds, these outlast about 20 seconds of trouble.
TIMEOUT = 600.0
_QUOTED_AT_MOST = 300
_FOR_THE_BOT: dict[str, Callable[[str], Any]] = {"concurrency": int, "retries": int, "transcript": os.path.expanduser}
_FOR_THE_CLIENT: dict[str, Callable[[str], Any]] = {"timeout": float, "server_retries": int}
_FOR_THE_SERVER: dict[str, Callable[[str], Any]] = {
    "temperature": float,
    "top_p": float,
    "max_tokens": int,
    "max_completion_tokens": int,
    "reasoning_effort": str,
    "seed": int,
}
_SETTINGS = _FOR_THE_BOT | _FOR_THE_CLIENT | _FOR_THE_SERVER


def openai_bot(spelling: str) -> TextBot:
    """The bot for what follows the prefix: "MODEL", or "MODEL,name=value,...". It makes no request yet."""
    model, *pairs = (part.strip() for part in spelling.split(","))
    if not model or "=" in model:
        raise LudogymError(f"{OPENAI_PREFIX} needs a model's name, as in {OPENAI_PREFIX}MODEL,concurrency=8")
    settings = _read_settings(pairs)
    for_the_bot, for_the_client, for_the_server = (
        {name: settings[name] for name in group if name in settings}
        for group in (_FOR_THE_BOT, _FOR_THE_CLIENT, _FOR_THE_SERVER)
    )
    bot = TextBot(_Chat(model, for_the_server, **for_the_client), OPENAI_PREFIX + model, **for_the_bot)
    if find_spec("openai") is None:
        raise LudogymError(f"{OPENAI_PREFIX}MODEL needs the openai extra: pip install 'ludogym[openai]'")
    _key()
    return bot


def _read_settings(pairs: list[str]) -> dict[str, Any]:
    """A message never quotes the value of an unknown setting, which may be a key."""
    settings = {}
    for pair in filter(None, pairs):
        name, equals, value = (part.strip() for part in pair.partition("="))
        name = name.lower().replace("-", "_")
        if name not in _SETTINGS:
            wrong = f"has no setting {shown(name)}" if equals else "takes its settings as name=value"
            raise LudogymError(
                f"{OPENAI_PREFIX}MODEL {wrong}; its settings are {', '.join(_SETTINGS)}. "
                "The key and the address come from OPENAI_API_KEY and OPENAI_BASE_URL"
            )
        if name in settings or not value:
            raise LudogymError(f"give {name} one value, as {name}=VALUE", subject=name)
        try:
            settings[name] = _SETTINGS[name](value)
        except ValueError:
            settings[name] = math.nan
        if isinstance(settings[name], float) and not math.isfinite(settings[name]):
            wanted = "a whole number" if _SETTINGS[name] is int else "a number"
            raise LudogymError(f"{name} must be {wanted}, not {shown(value)}", subject=name)
    return settings


def _key() -> str:
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not key:
        raise ServerError(f"{OPENAI_PREFIX}MODEL needs OPENAI_API_KEY. For a server without keys, set it to 'none'")
    if not (key.isascii() and key.isprintable()):
        raise ServerError("OPENAI_API_KEY holds a character that no key has, such as a line break or a curly quote")
    return key


class _Chat:
    """Sends a prompt as one user message. Each process makes its own client, from its own environment."""

    def __init__(
        self, model: str, request: dict[str, Any], timeout: float = TIMEOUT, server_retries: int = SERVER_RETRIES
    ) -> None:
        if not 0 < timeout <= 1e6:
            raise LudogymError(
                f"timeout must be above 0 and at most 1,000,000 seconds, not {timeout}", subject="timeout"
            )
        self._model = model
        self._request = request
        self._timeout = timeout
        self._server_retries = whole_number("server_retries", server_retries, 0, MAX_RETRIES)

    def __call__(self, prompt: str) -> Reply:
        import openai

        try:
            completion = self._client.chat.completions.create(
                model=self._model, messages=[{"role": "user", "content": prompt}], extra_body=self._request
            )
        except openai.AuthenticationError:  # Its message quotes a part of the key.
            raise ServerError(f"{self._server} refused the key in OPENAI_API_KEY (status 401)") from None
        except openai.APIStatusError as error:
            raise ServerError(f"{self._server} answered with status {error.status_code}: {_said(error.body)}") from None
        except openai.APITimeoutError:
            raise ServerError(f"{self._server} did not answer in time (timeout={self._timeout:g} seconds)") from None
        except openai.APIConnectionError:
            raise ServerError(f"the connection to {self._server} failed; check OPENAI_BASE_URL") from None
        except ValueError:  # A body that is not the JSON that it claims to be.
            completion = None
        return self._reply(completion)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_client"}

    @cached_property
    def _client(self) -> Any:
        import openai

        return openai.OpenAI(api_key=_key(), timeout=self._timeout, max_retries=self._server_retries)

    @property
    def _server(self) -> str:
        """The server for a message: only its host, since the rest of an address may hold a password."""
        return f"the server at {self._client.base_url.netloc.decode() or 'OPENAI_BASE_URL'}"

    def _reply(self, completion: Any) -> Reply:
        """The package does not validate a response, and some gateways report an error with status 200."""
        choices = getattr(completion, "choices", None)
        choice = choices[0] if isinstance(choices, list) and choices else None
        text = getattr(getattr(choice, "message", None), "content", False)
        ending = getattr(choice, "finish_reason", None)
        if not isinstance(text, str | None) or ending == "error":
            error = getattr(completion, "error", None) or getattr(choice, "error", None)
            detail = f": {_said(error)}" if error else "; check OPENAI_BASE_URL, which usually ends in /v1"
            raise ServerError(f"{self._server} sent no chat completion{detail}")
        counts = {name: getattr(completion.usage, name, None) for name in ("prompt_tokens", "completion_tokens")}
        tokens = {name: count for name, count in counts.items() if type(count) is int}
        return Reply(text or "", tokens, ending == "length")


def _said(body: object) -> str:
    """The message in the body of an error. Keys are taken out before it is shortened, which could cut one in two."""
    message = body.get("message", body) if isinstance(body, dict) else body
    return " ".join(without_keys(str(message or "no message")).split())[:_QUOTED_AT_MOST]
