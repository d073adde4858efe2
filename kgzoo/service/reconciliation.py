"""The Reconciliation Service API 0.2, of the W3C's Entity Reconciliation Community Group."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from importlib.metadata import version
from pathlib import PurePath
from typing import Any
from urllib.parse import urlencode

from flask import abort, render_template_string
from pydantic import BaseModel, Field, TypeAdapter

from kgzoo.formats.cells import cell_text
from kgzoo.graph.literals import GIVEN_NAME
from kgzoo.graph.titles import plain_title
from kgzoo.linking.fitted import searched_sources
from kgzoo.linking.lookup import MOST_MATCHES
from kgzoo.linking.searcher import Match, Record
from kgzoo.review.case import brief
from kgzoo.review.rows import record_of
from kgzoo.service.batching import Batcher
from kgzoo.store.file import opened
from kgzoo.store.search import search
from kgzoo.store.store import Entity, Store

MOST_QUERIES = 500
MOST_PROPERTIES = 200
"""Of one query."""
USUAL_LIMIT = 5
SUGGESTED = 10
MOST_SKIPPED = 1_000
ANY_RECORD = {"id": "record", "name": "Record"}
"""The type of all entities."""
PREVIEW = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>{{ label }}</title>
<h3><bdi>{{ label }}</bdi></h3>
<table>{% for cell in record %}
<tr><th align="left" valign="top">{{ cell.title }}</th><td><bdi>{{ cell }}</bdi></td></tr>{% endfor %}
</table></html>"""

Json = dict[str, Any]


class _Reference(BaseModel):
    id: str
    name: str | None = None


_Value = str | bool | int | float | _Reference | None


class _Property(BaseModel):
    pid: str
    v: _Value | list[_Value]


class _Query(BaseModel):
    query: str | None = None
    type: str | list[str] | None = None
    limit: int | None = Field(None, ge=1)
    properties: list[_Property] = Field([], max_length=MOST_PROPERTIES)
    type_strict: str | None = None

    @property
    def record(self) -> Record:
        values: dict[str, list[object]] = defaultdict(list, {GIVEN_NAME: [self.query]} if self.query else {})
        for stated in self.properties:
            for value in stated.v if isinstance(stated.v, list) else [stated.v]:
                values[stated.pid].append(
                    (value.name or value.id) if isinstance(value, _Reference) else value
                )
        return {pid: cell_text(held) for pid, held in values.items()}

    @property
    def types(self) -> set[str]:
        return {self.type} if isinstance(self.type, str) else set(self.type or ())


class _Extension(BaseModel):
    ids: list[str] = Field(max_length=MOST_QUERIES)
    properties: list[_Reference] = Field(max_length=MOST_PROPERTIES)


_QUERIES = TypeAdapter(dict[str, _Query])


class Reconciliation:
    def __init__(self, batcher: Batcher) -> None:
        self.batcher, self.lookup, self.path = batcher, batcher.lookup, batcher.lookup.path
        self._types_at = lru_cache(1)(self._read_types)

    def manifest(self, address: str, has_token: bool, is_allowed: bool, token: str | None) -> Json:
        """Without the token, it says nothing of the store.

        A `token` in the address goes into its addresses.
        """
        manifest: Json = {
            "versions": ["0.2"],
            "name": "kgzoo",
            "identifierSpace": f"{address}/entity/",
            "schemaSpace": f"{address}/schema/",
            "serviceVersion": version("kgzoo"),
            "batchSize": MOST_QUERIES,
            "defaultTypes": [ANY_RECORD],
        }
        if has_token:
            manifest["authentication"] = {"type": "apiKey", "name": "token", "in": "query"}
        if is_allowed:
            with opened(self.path) as store:
                names = (PurePath(store.sources[source]).name for source in _sources(store))
                manifest |= {
                    "name": f"kgzoo: {', '.join(names)}",
                    "defaultTypes": self._types(store)[:SUGGESTED],
                }
        query = f"?{urlencode({'token': token})}" if token else ""
        preview = f"{address}/preview{query}{'&' if query else '?'}id={{{{id}}}}"

        def service(path: str) -> Json:
            return {"service_url": address, "service_path": path + query}

        return manifest | {
            "view": {"url": preview},
            "preview": {"url": preview, "width": 400, "height": 240},
            "suggest": {kind: service(f"/suggest/{kind}") for kind in ("entity", "property", "type")},
            "extend": {"propose_properties": service("/properties")},
        }

    def reconcile(self, text: str) -> Json:
        queries = _QUERIES.validate_json(text)
        if len(queries) > MOST_QUERIES:
            abort(413, f"A batch may have {MOST_QUERIES} queries. Send the rest in another.")
        with opened(self.path) as store:
            types = {kind["id"] for kind in self._types(store)} - {ANY_RECORD["id"]}
        # Queries with one limit are matched together. The limit of one never changes another's result.
        by_top_k, matches = defaultdict(list), dict[str, list[Match]]()
        for key, query in queries.items():
            if query.record:
                spare = 4 if query.types & types else 1
                by_top_k[min(MOST_MATCHES, spare * (query.limit or USUAL_LIMIT))].append(key)
        for top_k, keys in by_top_k.items():
            matches |= dict(
                zip(keys, self.batcher.match([queries[key].record for key in keys], top_k), strict=True)
            )
        with opened(self.path) as store:
            return {
                key: {"result": _candidates(store, query, query.types & types, matches.get(key, ()))}
                for key, query in queries.items()
            }

    def suggest(self, kind: str, prefix: str, skipped: int) -> Json:
        skipped = min(max(0, skipped), MOST_SKIPPED)
        with opened(self.path) as store:
            if kind == "entity":
                others = next(iter(store.sources.keys() - _sources(store)), "")
                found = [_entity(store, prefix), *search(store, prefix, skipped + SUGGESTED, but=others)]
                wanted = [
                    entity
                    for entity in dict.fromkeys(found)
                    if entity and entity.is_present and entity.is_wanted
                ]
                items: list[Json] = [
                    _described(store, entity) | {"notable": _types_of(entity)} for entity in wanted
                ]
            else:
                known = self._types(store) if kind == "type" else self.properties()
                items = [
                    item
                    for item in known
                    if any(prefix.casefold() in text.casefold() for text in item.values())
                ]
        return {"result": items[skipped : skipped + SUGGESTED]}

    def properties(self) -> list[dict[str, str]]:
        """The columns of the records that are served."""
        with opened(self.path) as store:
            sources = _sources(store)
        titles = self.lookup.columns().titles
        by_id = {predicate: title for source in sources for predicate, title in titles[source].items()}
        return [{"id": predicate, "name": title or predicate} for predicate, title in by_id.items()]

    def extend(self, text: str) -> Json:
        asked, titles = _Extension.model_validate_json(text), {p["id"]: p["name"] for p in self.properties()}
        wanted = [stated.id for stated in asked.properties]
        with opened(self.path) as store:
            values = {id: entity.values if (entity := _entity(store, id)) else [] for id in asked.ids}
        return {
            "meta": [{"id": predicate, "name": titles.get(predicate, predicate)} for predicate in wanted],
            "rows": {
                id: {predicate: [{"str": text} for p, text in held if p == predicate] for predicate in wanted}
                for id, held in values.items()
            },
        }

    def preview(self, identifier: str) -> str:
        with opened(self.path) as store:
            if not (entity := _entity(store, identifier)):
                abort(404, "The store has no such entity.")
            return render_template_string(PREVIEW, label=entity.label, record=record_of(store, entity))

    def _types(self, store: Store) -> list[dict[str, str]]:
        return self._types_at(store.fact("index"), store.generation)

    def _read_types(self, *stamp: object) -> list[dict[str, str]]:
        with opened(self.path) as store:
            kinds = [kind for source in _sources(store) for kind in store.types_in(source)]
        return [ANY_RECORD, *map(_type, dict.fromkeys(kinds))]


def _sources(store: Store) -> list[str]:
    return searched_sources(store.kind, store.sources)


def _entity(store: Store, identifier: str) -> Entity | None:
    """Where several sources are served, an id is `SOURCE:IDENTIFIER`."""
    for source in (sources := _sources(store)):
        prefix = f"{source}:" if len(sources) > 1 else ""
        if identifier.startswith(prefix) and (
            number := store.number(source, identifier.removeprefix(prefix))
        ):
            return entity if (entity := store.entity(number)).is_present and entity.is_wanted else None
    return None


def _described(store: Store, entity: Entity) -> Json:
    prefix = f"{entity.side}:" if len(_sources(store)) > 1 else ""
    return {"id": prefix + entity.identifier, "name": entity.label, "description": brief(entity)}


def _type(kind: str) -> dict[str, str]:
    return {"id": kind, "name": plain_title(kind) or kind}


def _types_of(entity: Entity) -> list[Mapping[str, str]]:
    return list(map(_type, entity.record.get("types", ()))) or [ANY_RECORD]


def _candidates(store: Store, query: _Query, types: set[str], matches: Sequence[Match]) -> list[Json]:
    """A score is the probability in percent. Only the best candidate can be a `match`."""
    numbers = ((store.number(match.source, match.id), match) for match in matches)
    found = [(store.entity(number), match.probability, match.is_match) for number, match in numbers if number]
    # A number is more often a value than the id that it happens to equal.
    if query.query and not query.query.isdigit() and (named := _entity(store, query.query)):
        found = [(named, 1, False), *found] if not any(row[0] is named or row[2] for row in found) else found
    fits = (
        types.issubset if query.type_strict == "all" else lambda held: not types or not types.isdisjoint(held)
    )
    found = [row for row in found if fits(row[0].record.get("types", ()))][: query.limit or USUAL_LIMIT]
    return [
        _described(store, entity)
        | {
            "type": _types_of(entity),
            "score": round(100 * probability, 2),
            "match": is_match and not place,
            "features": [{"id": "probability", "value": probability}],
        }
        for place, (entity, probability, is_match) in enumerate(found)
    ]
