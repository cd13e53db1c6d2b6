"""The routes, and the server that listens on this computer only."""

from __future__ import annotations

import json
import socket
import sys
import threading
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ludogym.envs.errors import LudogymError, PolicyError, printable
from ludogym.web.guard import Guard
from ludogym.web.room import FullError, NoTableError, Room
from ludogym.web.table import StaleError

LOOPBACK = "127.0.0.1"
MAX_REQUEST = 4096  # Bytes.
_FILES = ("index.html", "style.css", "main.js", "page.js", "lobby.js", "table.js")
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}


class TooLargeError(LudogymError):
    """The request's body is over the limit."""


_STATUS = {NoTableError: 404, StaleError: 409, TooLargeError: 413, FullError: 429}


def make_app(room: Room, port: int) -> Starlette:
    lock = threading.Lock()  # One request at a time, so that a doubled move finds the first one made.

    def api(method: str, path: str, work: Callable[[Request, dict[str, Any]], Any]) -> Route:
        def locked(request: Request, body: dict[str, Any]) -> Any:
            with lock:
                return work(request, body)

        async def endpoint(request: Request) -> Response:
            try:
                body = await _read_object(request) if method == "POST" else {}
                return _json(await run_in_threadpool(locked, request, body))
            except PolicyError as error:  # Its message holds the seed and the bot's hand.
                print(*map(printable, f"ludogym: {error}".split("\n")), sep="\n", file=sys.stderr)
                return _json({"error": "a bot failed, so nothing was played; the terminal says why"}, 500)
            except LudogymError as error:
                return _json({"error": str(error)}, _STATUS.get(type(error), 400))

        return Route(f"/api/{path}", endpoint, methods=[method])

    def narrow(request: Request) -> bool:
        return "narrow" in request.query_params

    def view(request: Request, body: dict[str, Any]) -> Any:
        return room.table(request.path_params["id"]).view(narrow(request))

    def event(request: Request, body: dict[str, Any]) -> Any:
        index = request.path_params["index"]
        number = int(index) if index.isdecimal() and len(index) < 10 else index
        return room.table(request.path_params["id"]).event(number, narrow(request))

    def command(name: str, *fields: str) -> Route:
        def work(request: Request, body: dict[str, Any]) -> Any:
            answer = getattr(room.table(request.path_params["id"]), name)(*map(body.get, ("token", *fields)))
            return answer or view(request, body)

        return api("POST", f"tables/{{id}}/{name}", work)

    routes = [
        *(Route("/" + name.removesuffix("index.html"), _page(name)) for name in _FILES),
        api("GET", "games", lambda request, body: room.games()),
        api("GET", "history", lambda request, body: room.history()),
        api("POST", "tables", lambda request, body: {"id": room.open(body)}),
        api("GET", "tables/{id}", view),
        api("DELETE", "tables/{id}", lambda request, body: room.close(request.path_params["id"])),
        api("GET", "tables/{id}/events/{index}", event),
        command("move", "action"),
        *map(command, ("reveal", "advance", "review", "hint")),
    ]
    return Starlette(routes=routes, middleware=[Middleware(Guard, port=port)])


def listen(port: int) -> socket.socket:
    """A socket on the loopback address. Port 0 takes any free one."""
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise LudogymError(f"cannot listen on port {port}: {error.strerror}. Leave --port out for a free one") from None


def make_server(room: Room, listener: socket.socket) -> uvicorn.Server:
    """Start it with `run([listener])`."""
    app = make_app(room, listener.getsockname()[1])
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", lifespan="off", proxy_headers=False))


def _json(content: Any, status: int = 200) -> Response:
    """In ASCII: a saved name may hold half a character, which UTF-8 cannot carry."""
    return Response(json.dumps(content, separators=(",", ":")), status, media_type=JSONResponse.media_type)


def _page(name: str) -> Callable[[Request], Awaitable[Response]]:
    content = (files("ludogym.web") / name).read_bytes()

    async def endpoint(request: Request) -> Response:
        return Response(content, media_type=_TYPES[name.rpartition(".")[2]])

    return endpoint


async def _read_object(request: Request) -> dict[str, Any]:
    if request.headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        raise LudogymError("a request must be sent as application/json")
    content = b""
    try:
        async for chunk in request.stream():
            content += chunk
            if len(content) > MAX_REQUEST:
                raise TooLargeError(f"a request is at most {MAX_REQUEST:,} bytes")
    except ClientDisconnect:
        raise LudogymError("the request was cut off") from None
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise LudogymError("a request must be one JSON object")
    return body
