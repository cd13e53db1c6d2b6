"""A mock of the Chat Completions API on the loopback interface. No test here can reach any other server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

KEY = "sk-made-up-for-these-tests-0123456789"


class MockServer(ThreadingHTTPServer):
    """Answers with the items of `script` in turn, and then with `usual`.

    An item is a reply's text, or a status and a body, or a function that returns one of those.
    """

    key = KEY

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script = []
        self.usual = "Move: 1"
        self.requests = []
        self.authorizations = set()
        self.lock = threading.Lock()
        self.closing = threading.Event()

    @property
    def prompts(self):
        return [request["messages"][0]["content"] for request in self.requests]

    @staticmethod
    def completion(text, finish_reason="stop"):
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
        return 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 3}}

    def handle_error(self, request, client_address):
        """A client that has timed out has hung up."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(request)
            server.authorizations.add(self.headers["Authorization"])
            answer = server.script.pop(0) if server.script else server.usual
        answer = answer() if callable(answer) else answer
        status, body = server.completion(answer) if isinstance(answer, str) else answer
        if status is None:
            return  # Hangs up without an answer.
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if content.startswith(b"<") else "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    with MockServer() as mock:
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{mock.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.chdir(tmp_path)
        yield mock
        mock.closing.set()
        mock.shutdown()
