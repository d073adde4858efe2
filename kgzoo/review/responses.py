"""What the review page's server answers with."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from flask import Response

from kgzoo.review.page import as_json


def json_response(content: object) -> Response:
    return Response(as_json(content), mimetype="application/json")


def download(name: str, write: Callable[[Path], None]) -> Response:
    with tempfile.TemporaryDirectory() as folder:
        write(file := Path(folder, name))
        headers = {"Content-Disposition": f"attachment; filename={name}"}
        return Response(file.read_bytes(), headers=headers, mimetype="application/octet-stream")
