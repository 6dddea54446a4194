"""A loopback server of files that follows RFC 9110's ranges, and misbehaves on request."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    """A request takes the next of `faults`: a status, "portal", "trickle", or ("cut" or "stall", bytes)."""

    def do_GET(self):
        server, content = self.server, self.server.files.get(self.path[1:])
        fault = next(server.faults, None)
        asked = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").removesuffix("-"))
        server.asked_from.append(asked)
        start = asked if server.ranges else 0
        if content is None or isinstance(fault, int):
            return self.send_error(fault or 404)
        if fault == "portal":
            return self.answer(200, {"Content-Type": "text/html; charset=utf-8"}, b"<h1>Sign in</h1>")
        if start >= len(content):
            return self.send_error(416)
        headers = {"Content-Length": len(content) - start, "Content-Encoding": server.encoding}
        headers |= {"Content-Range": f"bytes {start}-{len(content) - 1}/{len(content)}"} if start else {}
        kind, count = fault if isinstance(fault, tuple) else (fault, 0 if fault else None)
        self.answer(206 if start else 200, headers, content[start:][:count])
        if kind == "stall":
            server.closing.wait()
        if kind == "trickle":
            with suppress(OSError):
                for position in range(start, len(content)):
                    self.wfile.write(content[position : position + 1])
                    server.closing.wait(0.01)

    def answer(self, status, headers, body):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("daat_toolkit.data.download.PAUSE_SECONDS", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.closing = f"http://127.0.0.1:{server.server_port}/", threading.Event()
        monkeypatch.setattr("daat_toolkit.data.download.CIFAR10_MIRROR", server.url + "mirror")
        server.files, server.faults, server.asked_from = {}, iter(()), []
        server.ranges, server.encoding = True, "identity"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
