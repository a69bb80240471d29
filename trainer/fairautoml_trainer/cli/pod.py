"""Lets the operator pull a pod's report. It holds figures only, and a pod that cannot be reached still finishes."""

import logging
import os
import re
import socket
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from fairautoml_api.pod_link import POD_IP_VARIABLE, POD_UID_VARIABLE, PROGRESS_PORT, PodReport, progress_path
from fairautoml_api.status import Usage

logger = logging.getLogger(__name__)


class PodLink:
    def __init__(self) -> None:
        self.report = PodReport()
        """Replaced whole, as another thread reads it."""
        self.awaits_permit = threading.Event()
        self.final_usage: Callable[[], Usage | None] = lambda: None

    def serve(self) -> None:
        link, address, uid = self, os.environ.get(POD_IP_VARIABLE), os.environ.get(POD_UID_VARIABLE)
        if not address or not uid:
            return
        path, family = progress_path(uid), socket.AF_INET6 if ":" in address else socket.AF_INET

        class Handler(BaseHTTPRequestHandler):
            timeout = 5

            def do_GET(self) -> None:
                body = b""
                if self.path == path:
                    wait = re.fullmatch(r"wait=(\d{1,4})", self.headers.get("Prefer", ""))  # RFC 7240
                    asks = {"awaits_permit": link.awaits_permit.wait(int(wait[1]) if wait else 0)}
                    body = (
                        link.report.model_copy(update=asks).model_dump_json(by_alias=True, exclude_none=True).encode()
                    )
                self.send_response(HTTPStatus.OK if body else HTTPStatus.NOT_FOUND)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_: object) -> None:
                """A line for each poll would bury the trainer's own."""

        class Server(ThreadingHTTPServer):
            address_family = family

            def handle_error(self, *_: object) -> None:
                """A caller that hangs up is not the trainer's concern."""

        try:
            threading.Thread(target=Server((address, PROGRESS_PORT), Handler).serve_forever, daemon=True).start()
        except OSError as error:
            logger.warning("There will be no live progress: port %d: %s", PROGRESS_PORT, error.strerror)
