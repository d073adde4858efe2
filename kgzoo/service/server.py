"""The service's routes, who may ask them, and its server. Nothing here writes to the store."""

import ipaddress
import logging
import re
import secrets
import socket
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request
from pydantic import ValidationError
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from kgzoo.errors import KgzooError
from kgzoo.formats.cells import flattened
from kgzoo.linking.lookup import Lookup
from kgzoo.service.batching import Batcher
from kgzoo.service.reconciliation import MOST_PROPERTIES, USUAL_LIMIT, Json, Reconciliation

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 2**20
SHORTEST_TOKEN = 8
THREADS = 32
"""They mostly wait for the one that scores."""
_ORIGIN = re.compile(r"https?://[\w.:\[\]-]+")


@dataclass(frozen=True)
class Access:
    """Who may ask: those with the `token` if there is one, and pages of these `origins` alone."""

    token: str | None = None
    origins: Collection[str] = ()

    def __post_init__(self) -> None:
        if self.token is not None and len(self.token) < SHORTEST_TOKEN:
            raise KgzooError(f"The token could be guessed. Give one of at least {SHORTEST_TOKEN} characters.")
        for origin in self.origins:
            if not _ORIGIN.fullmatch(origin):
                raise KgzooError(
                    f"{origin!r} is no origin. Write it as in http://127.0.0.1:3333, with no path."
                )

    def check_page(self) -> None:
        """A browser says for which page it asks.

        A site can also point a host name of its own at this machine.
        """
        if not self.token and not _is_loopback(urlsplit(request.host_url).hostname or ""):
            abort(403, "Without a token, the service answers only under localhost or 127.0.0.1.")
        is_foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        is_hidden = is_foreign and not request.origin and request.headers.get("Sec-Fetch-Mode") != "navigate"
        if is_hidden or request.origin not in (None, request.host_url.rstrip("/"), *self.origins):
            abort(403, "This page may not ask the service. Allow its origin with --allow-origin.")

    def is_allowed(self) -> bool:
        """A wrong token is refused."""
        stated = request.authorization
        given = (stated.token or stated.password) if stated else request.args.get("token")
        if self.token and given and not secrets.compare_digest(given.encode(), self.token.encode()):
            abort(401, "The token is wrong.")
        return bool(given or not self.token)

    def headers(self) -> dict[str, str]:
        framing = " ".join(self.origins) or "'none'"
        headers = {
            "Cache-Control": "no-store",
            "Content-Security-Policy": f"default-src 'none'; frame-ancestors {framing}",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "no-referrer",
            "Vary": "Origin",
            "X-Content-Type-Options": "nosniff",
        }
        if request.origin and request.origin in self.origins:
            headers["Access-Control-Allow-Origin"] = request.origin
            headers["Access-Control-Allow-Headers"] = "Authorization, Content-Type"
        return headers


def listen(path: Path, host: str, port: int, access: Access) -> tuple[Any, str]:
    """A server that is bound but not yet running, and the address of its endpoint. Port 0 is any free one."""
    if not (access.token or _is_loopback(host)):
        raise KgzooError(f"On {host}, others could read the records. Set KGZOO_TOKEN, or leave --host out.")
    app, is_six = make_app(path, access), ":" in host
    try:
        bound = socket.create_server((host, port), family=socket.AF_INET6 if is_six else socket.AF_INET)
    except OSError as error:
        raise KgzooError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another --host or --port."
        ) from None
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # Requests that wait are scored together.
    server = create_server(
        app, sockets=[bound], threads=THREADS, max_request_body_size=MAX_REQUEST_BYTES, ident="kgzoo"
    )
    return server, f"http://{f'[{host}]' if is_six else host}:{bound.getsockname()[1]}/"


def make_app(path: Path, access: Access) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, MAX_FORM_MEMORY_SIZE=MAX_REQUEST_BYTES)
    batcher = Batcher(lookup := Lookup(path))
    service = Reconciliation(batcher)
    lookup.warm_up()

    @app.before_request
    def check_access() -> None:
        access.check_page()
        is_manifest = (
            request.endpoint == "endpoint" and request.method == "GET" and not request.args.keys() - {"token"}
        )
        if not (request.method == "OPTIONS" or access.is_allowed() or is_manifest):
            abort(401, "Give the token, as the header Authorization: Bearer TOKEN or as ?token=TOKEN.")

    @app.route("/", methods=["GET", "POST"])
    def endpoint() -> Json:
        if "queries" in request.values:
            return service.reconcile(request.values["queries"])
        if "extend" in request.values:
            return service.extend(request.values["extend"])
        if request.method == "POST":
            abort(400, "Send a form with the field queries. For a record as JSON, there is /match.")
        return service.manifest(
            request.url_root.rstrip("/"), bool(access.token), access.is_allowed(), request.args.get("token")
        )

    @app.get("/suggest/<any(entity, property, type):kind>")
    def suggest(kind: str) -> Json:
        return service.suggest(kind, request.args.get("prefix", ""), request.args.get("cursor", 0, int))

    @app.get("/properties")
    def propose() -> Json:
        return {"properties": service.properties()}

    @app.get("/preview")
    def preview() -> str:
        return service.preview(request.args["id"])

    @app.post("/match")
    def match() -> Json:
        if not isinstance(record := request.get_json(force=True), dict):
            abort(400, "Send one JSON object, with the record's values by column.")
        if len(cells := flattened(record)) > MOST_PROPERTIES:
            abort(413, f"A record may have {MOST_PROPERTIES} columns.")
        (matches,) = batcher.match([cells], request.args.get("top_k", USUAL_LIMIT, int))
        candidates = [match._asdict() for match in matches]
        return {
            "match": candidates[0] if matches and matches[0].is_match else None,
            "candidates": candidates,
            "ignored": lookup.unknown(cells),
        }

    @app.after_request
    def guard(response: Response) -> Response:
        response.headers.update(access.headers())
        if response.status_code == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        return response

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> tuple[Json, int]:
        return {"error": error.description}, error.code or 500

    @app.errorhandler(KgzooError)
    @app.errorhandler(RecursionError)
    def mistaken(error: Exception) -> tuple[Json, int]:
        return {"error": str(error)}, 400

    @app.errorhandler(ValidationError)
    def malformed(error: ValidationError) -> tuple[Json, int]:
        first = error.errors()[0]
        return {"error": f"{'.'.join(map(str, first['loc'])) or 'The request'}: {first['msg']}."}, 400

    return app


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
