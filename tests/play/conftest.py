import threading

import httpx
import pytest

from ludogym.web.offers import Offer
from ludogym.web.room import Room
from ludogym.web.server import listen, make_server


@pytest.fixture
def make_room(tmp_path):
    def make(*games, seed=1, bots=("random",), **options):
        offers = [Offer(game, options, [], bots) for game in games or ("facestamp", "beffababbo")]
        return Room(offers, tmp_path / "games.jsonl", seed)

    return make


@pytest.fixture
def serve():
    """Serves a room on a free loopback port until the test ends, and returns its address."""
    running = []

    def start(room):
        listener = listen(0)
        server, address = make_server(room, listener), f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        running.append((server, thread))
        return address

    yield start
    for server, thread in running:
        server.should_exit = True
        thread.join()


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
