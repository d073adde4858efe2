"""The one exception that kgzoo raises for a problem its user can mend."""

import difflib
from collections.abc import Iterable


class KgzooError(Exception):
    """Bad input or a refused request. The message names the cause and the remedy."""


def unknown(kind: str, given: str, known: Iterable[str], limit: int = 100) -> KgzooError:
    """The error for a misspelt name: it offers the nearest spelling and lists the choices."""
    choices = list(known)
    nearest = difflib.get_close_matches(given, choices, n=1)
    guess = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listed = ", ".join(choices[:limit]) + ", …" * (len(choices) > limit)
    return KgzooError(f"Unknown {kind} {given!r}.{guess} Choose from: {listed or '(none)'}.")
