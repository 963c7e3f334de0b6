"""Real triple stores on loopback, and a proxy in front of one that can misbehave."""

import shutil
import socket
import subprocess
import sysconfig
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import requests
from conftest import skip_unless

VIRTUOSO_CAP = 120
_VIRTUOSO_INI = """
[Database]
DatabaseFile = store.db
[Parameters]
ServerPort = 127.0.0.1:{sql}
DisableUnixSocket = 1
[HTTPServer]
ServerPort = 127.0.0.1:{http}
ServerThreads = 4
[SPARQL]
ResultSetMaxRows = {cap}
"""


@dataclass
class Store:
    url: str
    upload_url: str
    graph_parameter: str
    auth: object = None

    def put(self, graph, turtle):
        headers, params = {"Content-Type": "text/turtle"}, {self.graph_parameter: graph}
        reply = requests.put(
            self.upload_url, turtle.encode(), params=params, headers=headers, auth=self.auth
        )
        reply.raise_for_status()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def _running(command, folder, url):
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            for _ in range(600):
                assert server.poll() is None, f"{command[0]} stopped"
                try:
                    requests.get(url, {"query": "ASK {}"}, timeout=5).raise_for_status()
                    break
                except requests.RequestException:
                    time.sleep(0.1)
            yield
        finally:
            server.kill()


@contextmanager
def oxigraph(folder):
    address = f"127.0.0.1:{free_port()}"
    store = Store(f"http://{address}/query", f"http://{address}/store", "graph")
    program = Path(sysconfig.get_path("scripts")) / "oxigraph"
    with _running([program, "serve", "-l", folder, "-b", address], folder, store.url):
        yield store


@contextmanager
def virtuoso(folder):
    skip_unless(shutil.which("virtuoso-t"), "Virtuoso is not installed")
    port = free_port()
    (folder / "store.ini").write_text(
        _VIRTUOSO_INI.format(sql=free_port(), http=port, cap=VIRTUOSO_CAP)
    )
    url, admin = f"http://127.0.0.1:{port}/sparql", requests.auth.HTTPDigestAuth("dba", "dba")
    with _running(["virtuoso-t", "-f", "-c", "store.ini"], folder, url):
        yield Store(url, f"{url}-graph-crud-auth", "graph-uri", admin)


@contextmanager
def proxy(target, meddle=lambda handler, reply: reply):
    """Yields its URL and the replies that it passed on. `meddle` gives a body, or answers."""
    replies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = self.rfile.read(int(self.headers["Content-Length"]))
            headers = {name: self.headers[name] for name in ("Accept", "Content-Type")}
            replies.append(requests.post(target, form, headers=headers).content)
            self.number = len(replies)
            if (body := meddle(self, replies[-1])) is not None:
                self.answer(200, body)

        def answer(self, status, body=b"", **headers):
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/sparql", replies
        server.shutdown()
