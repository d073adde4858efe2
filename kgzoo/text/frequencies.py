"""How often terms occur in a whole task, kept so that any part of it can be weighed as the whole was."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any, Self, TypeVar

import numpy as np
from xxhash import xxh3_64_intdigest

T = TypeVar("T")
NUMBER_BITS = 28
"""An entry is the first 36 bits of a term's key, and then a count or an entity's number."""
_NUMBER = np.uint64(2**NUMBER_BITS - 1)


def keys_of(terms: Collection[str]) -> np.ndarray:
    """[terms] 64-bit hashes, which are the same in every run."""
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, terms)), np.uint64, len(terms))


def entries_of(keys: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    return keys & ~_NUMBER | np.minimum(numbers.astype(np.uint64), _NUMBER)


def numbers_in(entries: np.ndarray) -> np.ndarray:
    return (entries & _NUMBER).astype(np.int64)


def ranges_in(entries: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each key's entries start and end among the sorted `entries`."""
    return entries.searchsorted(keys & ~_NUMBER), entries.searchsorted(keys | _NUMBER, "right")


class Frequencies:
    """It counts the records at hand, and notes the results. `Fitted` gives them back for other records."""

    def __init__(self) -> None:
        self.facts: dict[str, Any] = {}
        self.tables: dict[str, np.ndarray] = {}

    def fact(self, name: str, measure: Callable[[], T]) -> T:
        """A number or an array that describes the whole task."""
        self.facts[name] = value = measure()
        return value

    def counts(self, kind: str, keys: np.ndarray, count: Callable[[], np.ndarray], usual: int) -> np.ndarray:
        """A count for each of the `keys`. Only those above the `usual` one are kept."""
        counts = count()
        is_kept = counts[: len(keys)] > usual
        self.tables[kind] = entries_of(keys[is_kept] ^ _salt(kind), counts[: len(keys)][is_kept])
        return counts


class Fitted(Frequencies):
    """Those of a whole task. `entries` are sorted."""

    def __init__(self, facts: Mapping[str, Any], entries: np.ndarray) -> None:
        super().__init__()
        self.facts = {
            name: np.array(fact) if isinstance(fact, list) else fact for name, fact in facts.items()
        }
        self.entries = entries

    @classmethod
    def of(cls, parts: Iterable[Frequencies]) -> Self:
        facts, tables = dict[str, Any](), [np.zeros(0, np.uint64)]
        for part in parts:
            facts |= part.facts
            tables += part.tables.values()
        return cls(facts, np.sort(np.concatenate(tables)))

    def fact(self, name: str, measure: Callable[[], T]) -> T:
        return self.facts[name] if name in self.facts else measure()

    def counts(self, kind: str, keys: np.ndarray, count: Callable[[], np.ndarray], usual: int) -> np.ndarray:
        if not len(self.entries):
            return np.full(len(keys), usual)
        wanted = (keys ^ _salt(kind)) & ~_NUMBER
        found = self.entries.take(self.entries.searchsorted(wanted), mode="clip") ^ wanted
        return np.where(found <= _NUMBER, found.astype(np.int64), usual)

    def plain_facts(self) -> dict[str, Any]:
        """As JSON."""
        return {name: np.asarray(fact).tolist() for name, fact in self.facts.items()}


@lru_cache(1024)
def _salt(kind: str) -> np.uint64:
    return np.uint64(xxh3_64_intdigest(ascii(kind).encode()))
