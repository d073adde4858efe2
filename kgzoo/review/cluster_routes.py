"""What the review page may ask of a store of clusters."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from flask import Blueprint, Response, request
from pydantic import BaseModel, Field

from kgzoo.errors import KgzooError, unknown
from kgzoo.formats.cluster_files import write_clusters
from kgzoo.review.clusters import DOUBTFUL, comparison_of, portrait_of, summary_of
from kgzoo.review.lists import PAGE_SIZE
from kgzoo.review.page import CLUSTER_SCRIPTS, format_page
from kgzoo.review.responses import download, json_response
from kgzoo.review.rows import mention
from kgzoo.store import decisions, edits
from kgzoo.store.clusters import ClusterStore, Placed
from kgzoo.store.file import opened_clusters
from kgzoo.store.search import search

_WANTED = "members JOIN entities ON number = entity WHERE is_wanted"
LISTS = {
    "doubtful": f"SELECT entity, cluster, min(probability) AS least FROM {_WANTED} "
    f"AND probability < {DOUBTFUL} GROUP BY cluster ORDER BY least, cluster",
    "largest": f"SELECT entity, cluster, min(probability) FROM {_WANTED} "
    "GROUP BY cluster HAVING count(*) > 1 ORDER BY count(*) DESC, cluster",
}
"""Each gives a cluster's least sure member."""


class _Named(BaseModel):
    side: str
    identifier: str


class _Edit(BaseModel):
    """`sizes` are those of the entities' clusters as the page showed them."""

    edit: Literal["join", "split", "tell apart"]
    entities: list[_Named] = Field(min_length=1)
    sizes: list[int]


def cluster_routes(path: Path) -> Blueprint:
    routes = Blueprint("clusters", __name__)

    def view(name: str, look: Callable[[ClusterStore], object]) -> None:
        def respond() -> Response:
            with opened_clusters(path) as store:
                return json_response(look(store))

        routes.add_url_rule(f"/{name}", name, respond)

    def asked(store: ClusterStore, prefix: str = "") -> Placed:
        return _placed(store, request.args[f"{prefix}source"], request.args[f"{prefix}id"])

    def hits(store: ClusterStore) -> object:
        found = map(store.placed, search(store, request.args["text"], PAGE_SIZE))
        return [summary_of(store, placed) for placed in found if placed]

    view("progress", _progress)
    view("list", lambda store: _listed(store, request.args["name"], request.args.get("start", 0, int)))
    view("search", hits)
    view("cluster", lambda store: portrait_of(store, asked(store).cluster))
    view("comparison", lambda store: comparison_of(store, asked(store), asked(store, "other_")))

    @routes.get("/")
    def page() -> str:
        return format_page(scripts=CLUSTER_SCRIPTS)

    @routes.get("/clusters.<any(csv, tsv, xlsx):extension>")
    def members(extension: str) -> Response:
        with opened_clusters(path) as store:
            found = store.members()
        return download(f"clusters.{extension}", lambda file: write_clusters(file, found))

    @routes.post("/edit")
    def edit() -> Response:
        with opened_clusters(path, write=True) as store:
            _apply(store, _Edit.model_validate(request.json))
        return json_response(None)

    @routes.post("/undo")
    def undo() -> Response:
        with opened_clusters(path, write=True) as store:
            entity = edits.undo(store)
            return json_response(entity and mention(entity))

    return routes


def _progress(store: ClusterStore) -> dict[str, Any]:
    return {
        "sources": store.sources,
        "doubtful": store.value(f"SELECT count(*) FROM ({LISTS['doubtful']})"),
        "unlearned": bool(decisions.unlearned(store)),
    }


def _listed(store: ClusterStore, name: str, start: int) -> dict[str, Any]:
    if name not in LISTS:
        raise unknown("list", name, LISTS)
    rows = store.rows(f"{LISTS[name]} LIMIT ? OFFSET ?", PAGE_SIZE, min(abs(start), sys.maxsize))
    items = [summary_of(store, Placed(store.entity(number), *placed)) for number, *placed in rows]
    return {"items": items, "length": store.value(f"SELECT count(*) FROM ({LISTS[name]})")}


def _apply(store: ClusterStore, asked: _Edit) -> None:
    placed = [_placed(store, own.side, own.identifier) for own in asked.entities]
    clusters = [own.cluster for own in placed]
    if list(map(store.size_of, clusters)) != asked.sizes:
        raise KgzooError("The clusters have changed since this page showed them. Reload it.")
    if asked.edit == "join":
        edits.join(store, clusters, decisions.PAGE)
    elif asked.edit == "split":
        edits.split(store, {own.entity for own in placed}, decisions.PAGE)
    else:
        edits.tell_apart(store, clusters[0], clusters[-1], decisions.PAGE)


def _placed(store: ClusterStore, source: str, identifier: str) -> Placed:
    number = store.number(source, identifier)
    if number and (placed := store.placed(store.entity(number))):
        return placed
    raise KgzooError(f"{source} has no entity {identifier!r}, or not any more.")
