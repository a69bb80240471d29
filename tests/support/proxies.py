"""A proxy on loopback in front of a real server, which a test tells when to break."""

import threading
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REFUSE, LOSE_REPLY, CUT_REPLY = "refuse", "lose the reply", "cut the reply short"


class Proxy(ThreadingHTTPServer):
    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.upstream, self.url = upstream.removeprefix("http://"), f"http://127.0.0.1:{self.server_port}"
        self._triggers, self._down_until, self.refused = [], 0, 0

    def once(self, words, action):
        """Runs the action before the next request whose method, path and body hold the words. It may return a fault,
        or the status and body to answer with."""
        self._triggers.append((words, action))

    def go_down(self, seconds):
        self._down_until = time.monotonic() + seconds

    @property
    def has_fired(self):
        return not self._triggers

    def fault_for(self, request):
        fault = None
        if self._triggers and self._triggers[0][0].encode() in request:
            fault = self._triggers.pop(0)[1]()
        if time.monotonic() < self._down_until:
            self.refused += 1
            return REFUSE
        return fault

    def handle_error(self, *_):
        """A client that is killed hangs up."""


class _Forwarder(BaseHTTPRequestHandler):
    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.fault_for(f"{self.command} {self.path} ".encode() + body[:1000])
        if fault == REFUSE:
            return
        if isinstance(fault, tuple):
            status, content = fault
            self.send_response_only(status)
            self.send_header("Content-Length", len(content))
            self.end_headers()
            self.wfile.write(content)
            return
        with closing(HTTPConnection(self.server.upstream)) as connection:
            connection.request(self.command, self.path, body, {k: v for k, v in self.headers.items() if k != "Expect"})
            reply = connection.getresponse()
            content = reply.read()
        if fault == LOSE_REPLY:
            return
        self.send_response_only(reply.status)
        headers = {name.title(): value for name, value in reply.getheaders() if name.lower() != "transfer-encoding"}
        for name, value in ({"Content-Length": len(content)} | headers | {"Connection": "close"}).items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(content[: len(content) // 2] if fault == CUT_REPLY else content)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = forward


@contextmanager
def proxy_for(upstream, tls=None):
    with Proxy(upstream) as proxy:
        if tls:
            proxy.socket, proxy.url = (
                tls.wrap_socket(proxy.socket, server_side=True),
                proxy.url.replace("http", "https"),
            )
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        yield proxy
        proxy.shutdown()
