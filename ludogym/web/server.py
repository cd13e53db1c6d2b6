"""The HTTP server of the browser table: its routes, and a socket that only this computer can reach."""

from __future__ import annotations

import json
import secrets
import socket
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

from ludogym.envs._bots.language import ServerError
from ludogym.envs.errors import GameError, LudogymError, PolicyError
from ludogym.web._problems import COMPILING, SEE_TERMINAL, report
from ludogym.web.guard import Guard
from ludogym.web.room import FullError, NoTableError, Room
from ludogym.web.table import BrowserTable, StaleError

LOOPBACK = "127.0.0.1"
MAX_REQUEST = 4096  # Bytes.
_SCRIPTS = ("main", "page", "taps", "lobby", "table", "board", "hint", "keys", "review", "marks")
_FILES = ("index.html", "style.css", *(f"{name}.js" for name in _SCRIPTS))
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_NOTHING_LOST = f"so nothing was played and nothing is lost. You can try again. {SEE_TERMINAL}"


class TooLargeError(LudogymError):
    """The request's body is over the limit."""


_STATUS = {NoTableError: 404, StaleError: 409, TooLargeError: 413, FullError: 429}


def make_app(room: Room, port: int) -> Starlette:
    """The ASGI application for a room. It answers only requests that are addressed to this computer at `port`."""
    room.port = port
    run_id = secrets.token_urlsafe(9)

    def api(method: str, path: str, work: Callable[[Request, dict[str, Any]], Any]) -> Route:
        """A route that runs `work(request, body)` in a thread, and answers with its result or its error as JSON."""

        async def endpoint(request: Request) -> Response:
            try:
                body = await _read_object(request) if method == "POST" else {}
                return _json(await run_in_threadpool(work, request, body))
            except PolicyError as error:  # Its message holds the seed and the bot's hand.
                report(error)
                return _json({"error": f"a bot got stuck, {_NOTHING_LOST}"}, 500)
            except ServerError as error:  # Its message may name the model's server, or quote its answer.
                report(error)
                return _json({"error": f"a language model could not be reached, {_NOTHING_LOST}"}, 502)
            except GameError as error:  # Its message holds the seed.
                report(error)
                return _json({"error": f"the game's own rules failed, so nothing was played. {SEE_TERMINAL}"}, 500)
            except LudogymError as error:
                return _json({"error": str(error)}, _STATUS.get(type(error), 400))

        return Route(f"/api/{path}", endpoint, methods=[method])

    def at_table(method: str, path: str, work: Callable[[BrowserTable, Request, dict[str, Any]], Any]) -> Route:
        """A route for one table. If `work` returns nothing, the answer is the table's view."""

        def locked(request: Request, body: dict[str, Any]) -> Any:
            with room.using(request.path_params["id"]) as table:
                return work(table, request, body) or table.view(_narrow(request))

        return api(method, f"tables/{{id}}{path}", locked)

    def command(name: str, *fields: str) -> Route:
        """A route that calls the table's method of that name with the token and those fields of the body."""

        def work(table: BrowserTable, request: Request, body: dict[str, Any]) -> Any:
            return getattr(table, name)(*map(body.get, ("token", *fields)))

        return at_table("POST", f"/{name}", work)

    def event(table: BrowserTable, request: Request, body: dict[str, Any]) -> Any:
        return table.event(_index(request), _narrow(request), token=request.query_params.get("token"))

    def again(request: Request, body: dict[str, Any]) -> Any:
        under_way = room.under_way(request.path_params["id"])
        return {"id": room.again(request.path_params["id"]), "under_way": under_way}

    def analysis(table: BrowserTable, request: Request, body: dict[str, Any]) -> Any:
        return table.analysis(start=request.method == "POST").report()

    def decision(table: BrowserTable, request: Request, body: dict[str, Any]) -> Any:
        return table.analysis(start=False).position(_index(request), _narrow(request))

    async def status(request: Request) -> Response:
        """The page asks every few seconds. It learns that the server has stopped, is a new one, or is compiling."""
        return _json({"run": run_id, "compiling": COMPILING.is_active})

    routes = [
        *(Route("/" + name.removesuffix("index.html"), _page(name)) for name in _FILES),
        Route("/api/status", status),
        api("GET", "games", lambda request, body: room.games()),
        api("GET", "history", lambda request, body: room.history()),
        api("POST", "tables", lambda request, body: {"id": room.open(body)}),
        api("POST", "tables/{id}/again", again),
        api("DELETE", "tables/{id}", lambda request, body: room.close(request.path_params["id"])),
        at_table("GET", "", lambda table, request, body: None),
        at_table("GET", "/events/{index}", event),
        *(at_table(method, "/analysis", analysis) for method in ("GET", "POST")),
        at_table("GET", "/analysis/{index}", decision),
        command("move", "action"),
        *map(command, ("reveal", "hide", "advance", "review", "hint")),
    ]
    return Starlette(routes=routes, middleware=[Middleware(Guard, port=port)])


def listen(port: int) -> socket.socket:
    """Open a listening socket on the loopback address. Port 0 takes any free one."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise LudogymError(f"cannot listen on port {port}: {error.strerror}. Leave --port out for a free one") from None
    # Each connection inherits this. Without it, an answer's body waits 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def make_server(room: Room, listener: socket.socket) -> uvicorn.Server:
    """The server for a room. Start it with `server.run([listener])`."""
    app = make_app(room, listener.getsockname()[1])
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", lifespan="off", proxy_headers=False))


def _narrow(request: Request) -> bool:
    return "narrow" in request.query_params


def _index(request: Request) -> int | str:
    index: str = request.path_params["index"]
    return int(index) if index.isdecimal() and len(index) < 10 else index


def _json(content: Any, status: int = 200) -> Response:
    """A JSON response in ASCII, since a stored name may hold a lone surrogate, which UTF-8 cannot carry."""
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
