"""SSSOM/TSV: YAML metadata behind `#`, then a table of CURIEs."""

import csv
import io
import logging
import re
import uuid
from collections.abc import Iterator, Mapping, Sequence
from importlib import metadata
from itertools import count, takewhile
from pathlib import Path

import yaml

from kgzoo.errors import KgzooError, listed
from kgzoo.formats.iris import ascii_iri
from kgzoo.formats.packed import read_text
from kgzoo.formats.tables import Table
from kgzoo.text.identifiers import is_iri

logger = logging.getLogger(__name__)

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
    """Namespaces without a given prefix are called ns1, ns2, …

    IRIs are escaped to ASCII, since sssom-py silently drops any other row.
    """
    prefixes = {prefix: ascii_iri(namespace) for prefix, namespace in prefixes.items()}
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
        writer.writerow(
            [curie(ascii_iri(left)), _SAME[0], curie(ascii_iri(right)), why, f"{probability:.4f}"]
        )
    digest = uuid.uuid5(uuid.NAMESPACE_URL, table.getvalue())
    about = {
        "curie_map": {prefix: namespace for namespace, prefix in used.items()},
        "mapping_set_id": f"https://w3id.org/sssom/mappings/{digest}",
        "license": license,
        "mapping_tool": "kgzoo",
        "mapping_tool_version": metadata.version("kgzoo"),
    }
    return "".join(f"#{line}\n" for line in yaml.safe_dump(about).splitlines()) + table.getvalue()


def is_mappings(text: str) -> bool:
    return bool(re.search(r"subject_id.*predicate_id", text[: 2**22]))


def parse_mappings(path: Path, text: str) -> Iterator[tuple[str, str, str]]:
    """The ends and the confidence of each row that states a match. That of a negated one is 0."""
    lines = text.lstrip().splitlines(keepends=True)
    comments = list(takewhile(lambda line: line.startswith("#"), lines))
    prefixes, undeclared = _prefixes(path, comments), set()

    def expand(curie: str) -> str:
        prefix, colon, rest = curie.partition(":")
        if prefix in prefixes:
            return f"{prefixes[prefix]}{rest}"
        if colon and not is_iri(curie):
            undeclared.add(prefix)
        return curie

    # Empty lines stand in for the comments, so that a message names the right line.
    table = Table.parse(path, "\n" * len(comments) + "".join(lines[len(comments) :]), COLUMNS)
    for line, cells in table.rows:
        left, predicate, right = table.pick(line, cells)
        row = dict(zip(table.header or (), cells, strict=False))
        if predicate in _SAME and "sssom:NoTermFound" not in (left, right):
            is_denied = row.get("predicate_modifier") == "Not"
            yield expand(left), expand(right), "0" if is_denied else row.get("confidence", "")
    if undeclared:
        logger.warning(
            "Warning: %s does not declare the prefixes %s, so they stay as typed. Add them to its curie_map.",
            *(path, listed(sorted(undeclared))),
        )


def _prefixes(path: Path, comments: Sequence[str]) -> dict[str, str]:
    """From the lines that start with `#` or, without any, from the `.sssom.yml` beside the table."""
    beside = path.with_name(re.sub(r"(?i)(\.sssom)?\.[^.]*(\.gz)?$", ".sssom.yml", path.name, count=1))
    source, text = path, "\n".join(line[1:].rstrip() for line in comments)
    if not comments and beside.is_file():
        source, text = beside, read_text(beside)
    try:
        return BUILT_IN | dict((yaml.safe_load(text) or {}).get("curie_map") or {})
    except (yaml.YAMLError, AttributeError, TypeError, ValueError):
        raise KgzooError(
            f"{source} does not hold SSSOM's YAML metadata where it should. Correct it."
        ) from None
