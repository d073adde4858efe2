"""The review page's server. It answers only the page that it served, on this machine."""

import logging
import secrets
import socket
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from threading import Lock, Thread
from typing import Any, Literal

from flask import Blueprint, Flask, Response, abort, request
from pydantic import BaseModel, Field, ValidationError
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from kgzoo.errors import KgzooError
from kgzoo.formats.link_files import Publishing, write_links
from kgzoo.graph.graph import LEFT, RIGHT, Side
from kgzoo.review import lists
from kgzoo.review.case import case_of, profile_of
from kgzoo.review.overview import overview, progress
from kgzoo.review.page import as_json, format_page
from kgzoo.review.rows import mention
from kgzoo.store import decisions
from kgzoo.store.file import opened
from kgzoo.store.store import Entity, Store

logger = logging.getLogger(__name__)

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 2**20
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
WRONG_ADDRESS = "Open the whole address that kgzoo review printed. It is a new one at each start."


class _Answer(BaseModel):
    left: str
    right: str
    answer: Literal["yes", "no", "skip"] | None


class _Step(BaseModel):
    answers: list[_Answer]


class _Threshold(BaseModel):
    threshold: float = Field(ge=0, le=1)


class _Learner:
    """Learns in the background, one lesson at a time, so that the page stays usable."""

    def __init__(self, learn: Callable[[], object]) -> None:
        self.learn, self.lock = learn, Lock()
        self.error: str | None = None

    def start(self) -> None:
        if self.lock.acquire(blocking=False):
            self.error = None
            Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        try:
            self.learn()
        except Exception as error:  # Whatever it is, the page must not say that the model has learned.
            logger.error("Learning failed: %s", error, exc_info=not isinstance(error, KgzooError))
            self.error = str(error) or type(error).__name__
        finally:
            self.lock.release()


def listen(path: Path, learn: Callable[[], object], port: int = 0) -> tuple[BaseWSGIServer, str]:
    """A server that is bound but not yet serving, and its address. Port 0 is any free one."""
    with opened(path):
        secret = secrets.token_urlsafe(16)
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    try:
        bound = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise KgzooError(f"Cannot listen on port {port}: {error.strerror}. Choose another --port.") from None
    with bound:
        server = make_server(LOOPBACK, port, make_app(path, learn, secret), threaded=True, fd=bound.fileno())
    return server, f"http://{LOOPBACK}:{server.port}/{secret}/"


def make_app(path: Path, learn: Callable[[], object], secret: str) -> Flask:
    """Everything lies under `/secret/`, which no other site or user of this machine can guess."""
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    learner = _Learner(learn)
    app.register_blueprint(_reading(path, learner), url_prefix=f"/{secret}")
    app.register_blueprint(_writing(path, learner), url_prefix=f"/{secret}")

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


def _reading(path: Path, learner: _Learner) -> Blueprint:
    routes = Blueprint("reading", __name__)

    def view(name: str, look: Callable[[Store], object]) -> None:
        def respond() -> Response:
            with opened(path) as store:
                return _json(look(store))

        routes.add_url_rule(f"/{name}", name, respond)

    def listed(store: Store) -> dict[str, Any]:
        name, start = request.args["name"], min(request.args.get("start", 0, int), sys.maxsize)
        return {"items": lists.items(store, name, start), "length": lists.length(store, name)}

    def asked(store: Store, side: Side) -> Entity:
        return _entity(store, side, request.args[side])

    view("progress", progress)
    view("overview", overview)
    view("list", listed)
    view("search", lambda store: lists.hits(store, request.args["text"], request.args.get("but", "")))
    view("case", lambda store: case_of(store, asked(store, LEFT), asked(store, RIGHT)))
    view("profile", lambda store: profile_of(store, asked(store, LEFT if LEFT in request.args else RIGHT)))

    @routes.get("/")
    def page() -> str:
        return format_page()

    @routes.get("/learning")
    def learning() -> Response:
        return _json({"is_running": learner.lock.locked(), "error": learner.error})

    @routes.get("/links.<any(csv, tsv, xlsx):extension>")
    def download(extension: str) -> Response:
        with opened(path) as store, tempfile.TemporaryDirectory() as folder:
            file = Path(folder, f"links.{extension}")
            write_links(file, store.links(), Publishing(), store.fact("one_to_one"))
            headers = {"Content-Disposition": f"attachment; filename={file.name}"}
            return Response(file.read_bytes(), headers=headers, mimetype="application/octet-stream")

    return routes


def _writing(path: Path, learner: _Learner) -> Blueprint:
    routes = Blueprint("writing", __name__)

    @routes.before_request
    def require_json() -> None:
        """A form cannot send JSON, and a script of another site would have to ask first."""
        request.get_json()

    @routes.post("/answer")
    def answer() -> Response:
        step = _Step.model_validate(request.json)
        with opened(path, write=True) as store:
            given: dict[decisions.Ends, str | None] = {
                (_entity(store, LEFT, own.left).number, _entity(store, RIGHT, own.right).number): own.answer
                for own in step.answers
            }
            decisions.give(store, given, decisions.PAGE)
        return _json(None)

    @routes.post("/undo")
    def undo() -> Response:
        with opened(path, write=True) as store:
            ends = decisions.undo(store, decisions.PAGE)
            return _json(ends and [mention(store.entity(end)) for end in ends])

    @routes.post("/threshold")
    def threshold() -> Response:
        with opened(path, write=True) as store:
            store.state(threshold=_Threshold.model_validate(request.json).threshold)
        return _json(None)

    @routes.post("/learn")
    def learn() -> Response:
        learner.start()
        return _json(None)

    return routes


def _entity(store: Store, side: Side, identifier: str) -> Entity:
    number = store.number(side, identifier)
    if number is None:
        raise KgzooError(f"{store.sources[side]} has no entity {identifier!r}, or not any more.")
    return store.entity(number)


def _json(content: object) -> Response:
    return Response(as_json(content), mimetype="application/json")
