"""The one exception that kgzoo raises for a problem its user can mend."""

from collections.abc import Callable, Iterable, Sequence

from rapidfuzz import fuzz, process


class KgzooError(Exception):
    """Bad input or a refused request. The message names the cause and the remedy.

    Example:
        >>> try:
        ...     kgzoo.build("rrea-smei")
        ... except kgzoo.KgzooError as error:
        ...     print(str(error)[:52])
        Unknown model 'rrea-smei'. Did you mean 'rrea-semi'?
    """


NEAR_SPELLING = 60
"""A guess must share this many percent of its characters, or it would mislead."""


def unknown(kind: str, given: str, known: Iterable[str], limit: int = 100) -> KgzooError:
    """The error for a misspelt name: it offers the nearest spelling and lists `limit` choices."""
    choices = list(known)
    nearest = nearest_spelling(str(given), choices)
    guess = "" if nearest is None else f" Did you mean {nearest!r}?"
    return KgzooError(f"Unknown {kind} {given!r}.{guess} Choose from: {listed(choices, limit) or '(none)'}.")


def listed(names: Sequence[str], limit: int = 10) -> str:
    return ", ".join(names if len(names) <= limit else [*names[:limit], "…"])


def nearest_spelling(
    given: str, known: Iterable[str], simplify: Callable[[str], str] = str, least: int = NEAR_SPELLING
) -> str | None:
    """The known text that is most like the given one once both are simplified, if any is alike enough."""
    found = process.extractOne(given, list(known), scorer=fuzz.ratio, processor=simplify, score_cutoff=least)
    return found[0] if found else None
