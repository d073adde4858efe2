"""SSSOM/TSV: YAML metadata behind `#`, then a table of CURIEs."""

import csv
import io
import re
import uuid
from collections.abc import Iterator, Mapping, Sequence
from importlib import metadata
from itertools import count, takewhile
from pathlib import Path

import yaml

from kgzoo.errors import KgzooError
from kgzoo.formats.packed import decode
from kgzoo.formats.tables import Table

NO_LICENSE = "https://w3id.org/sssom/license/unspecified"
BUILT_IN = {
    "linkml": "https://w3id.org/linkml/",
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "semapv": "https://w3id.org/semapv/vocab/",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "sssom": "https://w3id.org/sssom/",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}
"""Readers know these namespaces, and refuse another prefix for one."""
COLUMNS = {"subject_id": "subjectid", "predicate_id": "predicateid", "object_id": "objectid"}
_SAME = ("owl:sameAs", "skos:exactMatch", "owl:equivalentClass", "owl:equivalentProperty")
_NAMESPACE = re.compile(r".*[/#:](?=.)")


def check_prefixes(prefixes: Mapping[str, str]) -> None:
    for prefix in prefixes:
        if prefix in BUILT_IN or not re.fullmatch(r"[A-Za-z_][\w.-]*", prefix):
            raise KgzooError(
                f"{prefix!r} cannot be a prefix. Use a plain word other than {', '.join(BUILT_IN)}."
            )


def format_mappings(rows: Sequence[tuple[str, str, float]], prefixes: Mapping[str, str], license: str) -> str:
    """Namespaces without a given prefix are called ns1, ns2, …"""
    given = sorted(prefixes.values(), key=len, reverse=True)
    built_in = {namespace: prefix for prefix, namespace in BUILT_IN.items()}
    used = {namespace: built_in.get(namespace, prefix) for prefix, namespace in prefixes.items()}
    spare = (f"ns{n}" for n in count(1) if f"ns{n}" not in prefixes)

    def curie(iri: str) -> str:
        namespace = next((n for n in given if iri.startswith(n)), None) or _NAMESPACE.findall(iri)[0]
        if namespace not in used:
            used[namespace] = built_in.get(namespace) or next(spare)
        return f"{used[namespace]}:{iri[len(namespace) :]}"

    table = io.StringIO()
    writer = csv.writer(table, delimiter="\t", lineterminator="\n")
    writer.writerow([*COLUMNS, "mapping_justification", "confidence"])
    for left, right, probability in sorted(rows):
        why = "semapv:UnspecifiedMatching" if probability == 1 else "semapv:CompositeMatching"
        writer.writerow([curie(left), _SAME[0], curie(right), why, f"{probability:.4f}"])
    digest = uuid.uuid5(uuid.NAMESPACE_URL, table.getvalue())
    about = {
        "curie_map": {prefix: namespace for namespace, prefix in used.items()},
        "mapping_set_id": f"https://w3id.org/sssom/mappings/{digest}",
        "license": license,
        "mapping_tool": "kgzoo",
        "mapping_tool_version": metadata.version("kgzoo"),
    }
    return "".join(f"#{line}\n" for line in yaml.safe_dump(about).splitlines()) + table.getvalue()


def is_mappings(content: bytes) -> bool:
    return bool(re.search(rb"subject_id.*predicate_id", content[: 2**22]))


def parse_mappings(path: Path, content: bytes) -> Iterator[tuple[str, str, str]]:
    """The rows that assert a match: not negated, and with a term at both ends."""
    lines = decode(content, path).lstrip().splitlines(keepends=True)
    comments = list(takewhile(lambda line: line.startswith("#"), lines))
    try:
        about = yaml.safe_load("\n".join(line[1:].rstrip() for line in comments)) or {}
        prefixes = BUILT_IN | dict(about.get("curie_map") or {})
    except (yaml.YAMLError, AttributeError, TypeError, ValueError):
        raise KgzooError(
            f"{path}: the lines that start with # are not SSSOM's YAML metadata. Correct them."
        ) from None

    def expand(curie: str) -> str:
        prefix, _, rest = curie.partition(":")
        return f"{prefixes[prefix]}{rest}" if prefix in prefixes else curie

    # Empty lines stand in for the comments, so that a message names the right line.
    table = Table.parse(path, "\n" * len(comments) + "".join(lines[len(comments) :]), COLUMNS)
    for line, cells in table.rows:
        left, same, right = table.pick(line, cells)
        row = dict(zip(table.header or (), cells, strict=False))
        if (
            same in _SAME
            and row.get("predicate_modifier") != "Not"
            and "sssom:NoTermFound" not in (left, right)
        ):
            yield expand(left), expand(right), row.get("confidence", "")
