"""The review page's server. It answers only the page that it served, on this machine."""

import logging
import secrets
import socket
from collections.abc import Callable
from pathlib import Path
from threading import Lock, Thread, current_thread

from flask import Flask, Response, abort, request
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from kgzoo.errors import KgzooError
from kgzoo.review.routes import json_response, store_routes
from kgzoo.store.file import opened

logger = logging.getLogger(__name__)

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 2**20
UNDO_PATIENCE = 5
"""Seconds that an undo waits for its learning run. A longer one goes on in the background."""
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
WRONG_ADDRESS = "Open the whole address that kgzoo review printed. It is a new one at each start."


class _Learner:
    """Learns in the background, one run at a time, so that the page stays usable."""

    def __init__(self, learn: Callable[[], object]) -> None:
        self.learn, self._lock = learn, Lock()
        self._last: Thread | None = None
        self.error: str | None = None

    @property
    def is_running(self) -> bool:
        return bool(self._last and self._last.is_alive())

    def start(self, patience: float = 0) -> None:
        """A run that has begun does not know of later answers, so this one follows it."""
        self._last = thread = Thread(target=self._run, daemon=True)
        thread.start()
        thread.join(patience)

    def _run(self) -> None:
        with self._lock:
            if self._last is not current_thread():  # A later run is waiting, which will do it all.
                return
            self.error = None
            try:
                self.learn()
            except Exception as error:  # Whatever it is, the page must not say that kgzoo has learned.
                logger.error("Learning failed: %s", error, exc_info=not isinstance(error, KgzooError))
                self.error = str(error) or type(error).__name__


def listen(path: Path, learn: Callable[[], object], port: int = 0) -> tuple[BaseWSGIServer, str]:
    """A server that is bound but not yet serving, and its address. Port 0 is any free one."""
    app = make_app(path, learn, secret := secrets.token_urlsafe(16))
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    try:
        bound = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise KgzooError(f"Cannot listen on port {port}: {error.strerror}. Choose another --port.") from None
    with bound:
        server = make_server(LOOPBACK, port, app, threaded=True, fd=bound.fileno())
    return server, f"http://{LOOPBACK}:{server.port}/{secret}/"


def make_app(path: Path, learn: Callable[[], object], secret: str) -> Flask:
    """Everything lies under `/secret/`, which no other site or user of this machine can guess."""
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    learner = _Learner(learn)
    routes = store_routes(path, unlearn=lambda: learner.start(UNDO_PATIENCE))

    @routes.get("/learning")
    def learning() -> Response:
        is_running = learner.is_running
        with opened(path) as store:
            return json_response(
                {"is_running": is_running, "error": learner.error, "generation": store.generation}
            )

    @routes.post("/learn")
    def start_learning() -> Response:
        learner.start()
        return json_response(None)

    @routes.before_request
    def require_json() -> None:
        """A form cannot send JSON, and a script of another site would have to ask first."""
        if request.method == "POST":
            request.get_json()

    app.register_blueprint(routes, url_prefix=f"/{secret}")

    @app.before_request
    def refuse_other_sites() -> None:
        is_own = request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        if not is_own or request.origin not in (None, request.host_url.rstrip("/")):
            abort(403, "Only the review page itself may ask this.")

    @app.after_request
    def guard(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Response:
        return Response(
            WRONG_ADDRESS if error.code == 404 else error.description, error.code, mimetype="text/plain"
        )

    @app.errorhandler(KgzooError)
    @app.errorhandler(ValidationError)
    def mistaken(error: Exception) -> Response:
        return Response(str(error), 400, mimetype="text/plain")

    return app
