"""A player at the server's routes, with no browser."""

import re
import time


def request(game, *takers, **more):
    return {"game": game, "places": [{"who": who} for who in (*takers, *["nobody"] * (4 - len(takers)))], **more}


class Seat:
    """Plays through the API as the page does, and keeps all that it was sent."""

    def __init__(self, client, body):
        answer = client.post("/api/tables", json=body)
        assert answer.status_code == 200, answer.text
        self.client, self.id = client, answer.json()["id"]
        self.path = f"/api/tables/{self.id}"
        self.view = self.look()

    def look(self):
        return self.client.get(self.path).json()

    def post(self, command, **fields):
        return self.client.post(f"{self.path}/{command}", json={"token": self.view["token"], **fields})

    def send(self, command, **fields):
        answer = self.post(command, **fields)
        assert answer.status_code == 200, answer.text
        self.view = answer.json()

    def moves(self):
        drawn = [int(action) for action in re.findall(r'data-action="(\d+)"', self.view["svg"])]
        return drawn + [button["action"] for button in self.view["buttons"]]

    def finish(self):
        while not self.view["outcome"]:
            if self.view["stage"] == "turn":
                self.send("move", action=self.moves()[0])
            else:
                self.send("reveal" if self.view["stage"] == "handover" else "advance")


def reviewed(seat):
    answer = seat.post("analysis").json()
    while not (answer["result"] or answer["error"]):
        time.sleep(0.02)
        answer = seat.client.get(f"{seat.path}/analysis").json()
    return answer
