import os
import shutil
import sys
import threading
import types

import httpx
import pytest
from play.browsing import Visits
from playwright.sync_api import sync_playwright

import ludogym
from ludogym.arena._records.records import GameRecord
from ludogym.web.offers import Offer
from ludogym.web.room import Room
from ludogym.web.server import listen, make_server

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*QUIET, "--disable-gpu"])


@pytest.fixture
def visit(browser, serve):
    """Serves a room and opens its page. The test fails on any console error or request to elsewhere."""
    visits = Visits(browser, serve)
    yield visits
    visits.close()


@pytest.fixture
def make_room(tmp_path):
    def make(*games, seed=1, bots=("random",), hint=None, **options):
        offers = [Offer(game, options, [], bots, hint=hint) for game in games or ("facestamp", "beffababbo")]
        return Room(offers, tmp_path / "games.jsonl", seed)

    return make


@pytest.fixture
def own_bot(monkeypatch):
    """Makes `act` the bot that the command line would call "own:bot"."""

    def install(act, **more):
        bot = types.SimpleNamespace(act=act, **more)
        monkeypatch.setitem(sys.modules, "own", types.SimpleNamespace(bot=bot, make=lambda text: bot))
        return ["own:bot"]

    return install


@pytest.fixture
def serve():
    """Serves a room on a free loopback port until the test ends, and returns its address."""
    running = []

    def start(room, port=0):
        listener = listen(port)
        server, address = make_server(room, listener), f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        running.append((server, thread))
        return address

    def stop():
        for server, thread in running:
            server.should_exit = True
            thread.join()

    start.stop = stop
    yield start
    stop()


@pytest.fixture
def finished_game():
    """Makes the record of a game in which every seat took its first legal move."""

    def make(name, bots=("Ada (person)", "random"), seed=0, **options):
        game, actions = ludogym.new_game(name, seed, num_players=len(bots), **options), []
        while not game.is_over:
            actions.append(game.legal_actions()[0])
            game.step(actions[-1])
        return GameRecord.from_game(game, actions, bots)

    return make


@pytest.fixture
def connect(serve):
    clients = []

    def make(room):
        # Plain HTTP only, so do not spend time loading certificates.
        clients.append(httpx.Client(base_url=serve(room), trust_env=False, timeout=None, verify=False))
        return clients[-1]

    yield make
    for client in clients:
        client.close()
