"""What the review page may ask of a store, of links or of clusters."""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

from flask import Blueprint, Response, request
from pydantic import BaseModel, Field

from kgzoo.errors import KgzooError
from kgzoo.formats.cluster_files import write_clusters
from kgzoo.formats.link_files import Publishing, write_links
from kgzoo.graph.graph import LEFT, RIGHT
from kgzoo.review import clusters, lists
from kgzoo.review.case import case_of, profile_of
from kgzoo.review.overview import overview, progress
from kgzoo.review.page import CLUSTER_SCRIPTS, SCRIPTS, as_json, format_page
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


class _Step(BaseModel):
    answers: list[_Answer]


class _Threshold(BaseModel):
    threshold: float = Field(ge=0, le=1)


class _Named(BaseModel):
    side: str
    identifier: str


class _Edit(BaseModel):
    """`sizes` are those of the entities' clusters as the page showed them."""

    edit: Literal["join", "split", "tell apart"]
    entities: list[_Named] = Field(min_length=1)
    sizes: list[int]


def store_routes(path: Path) -> Blueprint:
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
        return format_page(scripts=SCRIPTS if kind == LINKS else CLUSTER_SCRIPTS)

    @routes.get(f"/{kind}.<any(csv, tsv, xlsx):extension>")
    def download(extension: str) -> Response:
        with tempfile.TemporaryDirectory() as folder, opened(path, kind=kind) as store:
            file = Path(folder, f"{kind}.{extension}")
            if kind == LINKS:
                write_links(file, store.links(), Publishing(), store.fact("one_to_one"))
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


def _asked_list() -> tuple[str, int]:
    """Its name, and the row to start from."""
    return request.args["name"], min(max(0, request.args.get("start", 0, int)), sys.maxsize)


def _listed_links(store: Store) -> object:
    name, start = _asked_list()
    return {"items": lists.items(store, name, start), "length": lists.length(store, name)}


def _answer(store: Store) -> None:
    given: dict[decisions.Ends, str | None] = {
        (_entity(store, LEFT, answer.left).number, _entity(store, RIGHT, answer.right).number): answer.answer
        for answer in _Step.model_validate(request.json).answers
    }
    decisions.give(store, given, decisions.PAGE)


def _undo_answer(store: Store) -> object:
    ends = decisions.undo(store, decisions.PAGE)
    return ends and [mention(store.entity(end)) for end in ends]


def _edit(store: Store) -> None:
    asked = _Edit.model_validate(request.json)
    placed = [_placed(store, entity.side, entity.identifier) for entity in asked.entities]
    ids = [member.cluster for member in placed]
    if list(map(store.size_of, ids)) != asked.sizes:
        raise KgzooError("The clusters have changed since this page showed them. Reload it.")
    if asked.edit == "join":
        edits.join(store, ids, decisions.PAGE)
    elif asked.edit == "split":
        edits.split(store, {member.entity for member in placed}, decisions.PAGE)
    else:
        edits.tell_apart(store, ids[0], ids[-1], decisions.PAGE)


def _undo_edit(store: Store) -> object:
    entity = edits.undo(store)
    return entity and mention(entity)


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
        "progress": clusters.progress,
        "list": lambda store: clusters.listed(store, *_asked_list()),
        "search": lambda store: clusters.hits(store, request.args["text"]),
        "cluster": lambda store: clusters.portrait_of(store, _asked_member(store).cluster),
        "comparison": lambda store: clusters.comparison_of(
            store, _asked_member(store), _asked_member(store, "other_")
        ),
    },
}
_STEPS: dict[str, dict[str, Route]] = {
    LINKS: {
        "answer": _answer,
        "undo": _undo_answer,
        "threshold": lambda store: store.state(threshold=_Threshold.model_validate(request.json).threshold),
    },
    CLUSTERS: {"edit": _edit, "undo": _undo_edit},
}
