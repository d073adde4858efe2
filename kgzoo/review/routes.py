"""What the review page may ask of a store, of links or of clusters."""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

from flask import Blueprint, Response, abort, request
from pydantic import BaseModel, Field

from kgzoo.errors import KgzooError
from kgzoo.formats.cluster_files import write_clusters
from kgzoo.formats.link_files import Publishing, write_links
from kgzoo.graph.graph import LEFT, RIGHT
from kgzoo.review import clusters, lists
from kgzoo.review.case import case_of, profile_of
from kgzoo.review.estimates import start_audit
from kgzoo.review.overview import overview, progress
from kgzoo.review.page import as_json, format_page
from kgzoo.review.rows import mention
from kgzoo.store import decisions, edits
from kgzoo.store.file import opened
from kgzoo.store.store import CLUSTERS, LINKS, Entity, Placed, Store

Route = Callable[[Store], object]
"""From the open store, and the request, to what is sent as JSON."""


class _Answer(BaseModel):
    left: str
    right: str
    answer: Literal["yes", "no", "skip"] | None
    versions: tuple[str, str] | None = None
    """Those of the two records as the page showed them."""


class _Step(BaseModel):
    answers: list[_Answer]


class _Threshold(BaseModel):
    threshold: float = Field(ge=0, le=1)


class _Named(BaseModel):
    side: str
    identifier: str


class _Edit(BaseModel):
    """`versions` are those of the entities' clusters as the page showed them."""

    edit: Literal["join", "split", "set apart", "tell apart", "alone"]
    entities: list[_Named] = Field(min_length=1)
    versions: list[str] | None = None


def store_routes(path: Path, unlearn: Callable[[], None]) -> Blueprint:
    """`unlearn` is called once a step has been undone that the matcher had learned from."""
    routes = Blueprint("store", __name__)
    with opened(path) as store:
        kind = store.kind

    def respond(route: Route, write: bool) -> Response:
        with opened(path, write, kind) as store:
            return json_response(route(store))

    for method, table in (("GET", _VIEWS), ("POST", _STEPS)):
        for name, route in table[kind].items():
            routes.add_url_rule(f"/{name}", name, partial(respond, route, method == "POST"), methods=[method])

    @routes.get("/")
    def page() -> str:
        return format_page(kind)

    @routes.post("/undo")
    def undo() -> Response:
        with opened(path, write=True, kind=kind) as store:
            undone = decisions.undo(store, decisions.PAGE if kind == LINKS else None)
            ends = undone and [mention(store.entity(end)) for end in undone.ends]
        if undone and undone.has_taught:
            unlearn()
        return json_response(ends)

    @routes.get(f"/{kind}.<any(csv, tsv, xlsx):extension>")
    def download(extension: str) -> Response:
        with tempfile.TemporaryDirectory() as folder, opened(path, kind=kind) as store:
            file = Path(folder, f"{kind}.{extension}")
            if kind == LINKS:
                write_links(file, store.links(_asked_threshold()), Publishing(), store.fact("one_to_one"))
            else:
                write_clusters(file, store.members())
            headers = {"Content-Disposition": f"attachment; filename={file.name}"}
            return Response(file.read_bytes(), headers=headers, mimetype="application/octet-stream")

    return routes


def json_response(content: object) -> Response:
    return Response(as_json(content), mimetype="application/json")


def _entity(store: Store, side: str, identifier: str) -> Entity:
    number = store.number(side, identifier)
    if number is None:
        raise _unknown(store, side, identifier)
    return store.entity(number)


def _placed(store: Store, source: str, identifier: str) -> Placed:
    if placed := store.placed(_entity(store, source, identifier)):
        return placed
    raise _unknown(store, source, identifier)


def _unknown(store: Store, side: str, identifier: str) -> KgzooError:
    return KgzooError(f"{store.sources.get(side, side)} has no entity {identifier!r}, or not any more.")


def _asked_end(store: Store, side: str) -> Entity:
    return _entity(store, side, request.args[side])


def _asked_member(store: Store, prefix: str = "") -> Placed:
    return _placed(store, request.args[f"{prefix}source"], request.args[f"{prefix}id"])


def _asked_threshold() -> float | None:
    return (
        _Threshold.model_validate(request.args.to_dict()).threshold if "threshold" in request.args else None
    )


def _asked_list() -> tuple[str, int]:
    """Its name, and the row to start from."""
    return request.args["name"], min(max(0, request.args.get("start", 0, int)), sys.maxsize)


def _listed_links(store: Store) -> object:
    name, start = _asked_list()
    return {"items": lists.items(store, name, start), "length": lists.length(store, name)}


def _answer(store: Store) -> object:
    """Returns the earlier yeses that it has replaced."""
    given: dict[decisions.Ends, str | None] = {}
    for answer in _Step.model_validate(request.json).answers:
        left, right = _entity(store, LEFT, answer.left), _entity(store, RIGHT, answer.right)
        if answer.versions not in (None, (left.version, right.version)):
            abort(
                409, "One of these records has been edited since the page showed it. Here it is as it is now."
            )
        given[left.number, right.number] = answer.answer
    replaced = decisions.give(store, given, decisions.PAGE)
    return [[mention(store.entity(end)) for end in ends] for ends in replaced]


def _edit(store: Store) -> None:
    asked = _Edit.model_validate(request.json)
    placed = [_placed(store, entity.side, entity.identifier) for entity in asked.entities]
    ids, entities = [member.cluster for member in placed], dict.fromkeys(member.entity for member in placed)
    versions = {cluster: clusters.version_of(store, cluster) for cluster in set(ids)}
    if asked.versions not in (None, list(map(versions.get, ids))):
        abort(
            409, "These records or their clusters have changed since the page showed them. Here they are now."
        )
    if asked.edit == "join":
        edits.join(store, ids, decisions.PAGE)
    elif asked.edit in ("split", "set apart"):
        parts = [set(entities)] if asked.edit == "split" else [{entity} for entity in entities]
        edits.split(store, parts, decisions.PAGE)
    else:
        edits.tell_apart(
            store, ids[0], store.similar_to(ids[0]) if asked.edit == "alone" else ids[1:], decisions.PAGE
        )


_VIEWS: dict[str, dict[str, Route]] = {
    LINKS: {
        "progress": progress,
        "overview": overview,
        "list": _listed_links,
        "search": lambda store: lists.hits(store, request.args["text"], request.args.get("but", "")),
        "case": lambda store: case_of(store, _asked_end(store, LEFT), _asked_end(store, RIGHT)),
        "profile": lambda store: profile_of(
            store, _asked_end(store, LEFT if LEFT in request.args else RIGHT)
        ),
    },
    CLUSTERS: {
        "progress": progress,
        "overview": overview,
        "list": lambda store: clusters.listed(store, *_asked_list()),
        "search": lambda store: clusters.hits(
            store, request.args["text"], _asked_member(store).cluster if "id" in request.args else None
        ),
        "cluster": lambda store: clusters.portrait_of(store, _asked_member(store).cluster),
        "comparison": lambda store: clusters.comparison_of(
            store, _asked_member(store), _asked_member(store, "other_")
        ),
    },
}
_STEPS: dict[str, dict[str, Route]] = {
    LINKS: {
        "answer": _answer,
        "audit": lambda store: start_audit(store, _Threshold.model_validate(request.json).threshold),
        "threshold": lambda store: store.state(threshold=_Threshold.model_validate(request.json).threshold),
    },
    CLUSTERS: {"edit": _edit},
}
