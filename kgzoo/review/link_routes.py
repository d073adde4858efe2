"""What the review page may ask of a store of links."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from flask import Blueprint, Response, request
from pydantic import BaseModel, Field

from kgzoo.errors import KgzooError
from kgzoo.formats.link_files import Publishing, write_links
from kgzoo.graph.graph import LEFT, RIGHT, Side
from kgzoo.review import lists
from kgzoo.review.case import case_of, profile_of
from kgzoo.review.overview import overview, progress
from kgzoo.review.page import format_page
from kgzoo.review.responses import download, json_response
from kgzoo.review.rows import mention
from kgzoo.store import decisions
from kgzoo.store.file import opened
from kgzoo.store.store import Entity, Store


class _Answer(BaseModel):
    left: str
    right: str
    answer: Literal["yes", "no", "skip"] | None


class _Step(BaseModel):
    answers: list[_Answer]


class _Threshold(BaseModel):
    threshold: float = Field(ge=0, le=1)


def link_routes(path: Path) -> Blueprint:
    routes = Blueprint("links", __name__)
    _add_reading(routes, path)
    _add_writing(routes, path)
    return routes


def _add_reading(routes: Blueprint, path: Path) -> None:
    def view(name: str, look: Callable[[Store], object]) -> None:
        def respond() -> Response:
            with opened(path) as store:
                return json_response(look(store))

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

    @routes.get("/links.<any(csv, tsv, xlsx):extension>")
    def links(extension: str) -> Response:
        with opened(path) as store:
            found, one_to_one = store.links(), store.fact("one_to_one")
        return download(f"links.{extension}", lambda file: write_links(file, found, Publishing(), one_to_one))


def _add_writing(routes: Blueprint, path: Path) -> None:
    @routes.post("/answer")
    def answer() -> Response:
        step = _Step.model_validate(request.json)
        with opened(path, write=True) as store:
            given: dict[decisions.Ends, str | None] = {
                (_entity(store, LEFT, own.left).number, _entity(store, RIGHT, own.right).number): own.answer
                for own in step.answers
            }
            decisions.give(store, given, decisions.PAGE)
        return json_response(None)

    @routes.post("/undo")
    def undo() -> Response:
        with opened(path, write=True) as store:
            ends = decisions.undo(store, decisions.PAGE)
            return json_response(ends and [mention(store.entity(end)) for end in ends])

    @routes.post("/threshold")
    def threshold() -> Response:
        with opened(path, write=True) as store:
            store.state(threshold=_Threshold.model_validate(request.json).threshold)
        return json_response(None)


def _entity(store: Store, side: Side, identifier: str) -> Entity:
    number = store.number(side, identifier)
    if number is None:
        raise KgzooError(f"{store.sources[side]} has no entity {identifier!r}, or not any more.")
    return store.entity(number)
