"""What can be read from an identifier."""

import re
from urllib.parse import unquote

_IRI = re.compile(r"<?(?:[a-z][\w+.-]*://|urn:|mailto:|tag:)", re.IGNORECASE)
_OPAQUE = re.compile(r"[^\W\d]{0,12}[\W_]?\d[\d\W_]*|(?=.*\d)[\da-f-]{16,}|[mg]\.[\da-z_]+", re.IGNORECASE)
"""Q42, E380043, NCI_C12219, plain numbers, hashes and Freebase's machine ids."""


def is_iri(identifier: str) -> bool:
    return ":" in identifier and bool(_IRI.match(identifier))


def last_part(identifier: str) -> str:
    """The readable end of an IRI. A DBpedia name may itself hold a slash, as AC/DC does."""
    if "/resource/" in identifier:
        ending = identifier.partition("/resource/")[2]
    else:
        ending = identifier.rstrip("/#").rpartition("/")[2].rpartition("#")[2]
    return (unquote(ending) if "%" in ending else ending).replace("_", " ").strip()


def is_opaque(ending: str) -> bool:
    return bool(_OPAQUE.fullmatch(ending.replace(" ", "_").rpartition(":")[2]))
