"""The one HTML page that the server and the report share. It needs no other file."""

import base64
import hashlib
import json
import zlib
from collections.abc import Callable
from importlib import resources
from string import Template
from typing import Any

from kgzoo.store.store import CLUSTERS, LINKS

_SHARED = ("dom.js", "sources.js", "shell.js", "case.js", "overview.js")
SCRIPTS = {LINKS: (*_SHARED, "lists.js", "threshold.js", "app.js"), CLUSTERS: (*_SHARED, "clusters.js")}


def format_page(kind: str, content: str = "") -> str:
    """With `content`, which is JSON, the page is a report that holds it. Without, it asks its server."""
    script, style = "\n".join(map(_asset, SCRIPTS[kind])), _asset("page.css")
    may_ask = "'none'" if content else "'self'"
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; "
        f"connect-src {may_ask}; base-uri 'none'; form-action 'none'"
    )
    # Packed, it is much smaller, and no text in it can end the element that holds it.
    data = base64.b64encode(zlib.compress(content.encode())).decode() if content else ""
    return Template(_asset("page.html")).substitute(policy=policy, style=style, script=script, data=data)


def as_json(content: object, default: Callable[[Any], Any] = vars) -> str:
    return json.dumps(content, separators=(",", ":"), default=default)


def _asset(name: str) -> str:
    return resources.files(__package__).joinpath("assets", name).read_text("utf-8")


def _hash(code: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"
