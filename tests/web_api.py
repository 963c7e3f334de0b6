"""An HTTP server on loopback that answers as a test tells it to, and keeps what it was sent."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Answer:
    body: object = None
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Received:
    method: str
    path: str
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Api:
    def __init__(self):
        self.url, self.received, self._answers = "", [], {}

    def on(self, route, *answers):
        """Each is a JSON value, an Answer, or a function of the request. The last one repeats."""
        self._answers[route] = list(answers)

    @property
    def calls(self):
        return [f"{each.method} {each.path}" for each in self.received]

    def answer(self, request):
        self.received.append(request)
        answers = self._answers.get(f"{request.method} {request.path.partition('?')[0]}", [{}])
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        answer = answer(request) if callable(answer) else answer
        return answer if isinstance(answer, Answer) else Answer(answer)


@contextmanager
def web_api(tls=None):
    api = Api()

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            answer = api.answer(Received(self.command, self.path, self.headers, body))
            data = answer.body
            data = data if isinstance(data, bytes) else json.dumps(data).encode()
            with suppress(OSError):  # the client may have given up
                self.send_response(answer.status)
                for name, value in ({"Content-Length": len(data)} | answer.headers).items():
                    self.send_header(name, value)
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(data)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond
        do_HEAD = do_PROPFIND = do_REPORT = respond

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        api.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        yield api
        server.shutdown()
