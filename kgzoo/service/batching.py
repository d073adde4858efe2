"""Requests that wait at the same time are scored together, which takes little longer than one alone."""

from collections import defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from kgzoo.linking.lookup import Lookup
from kgzoo.linking.searcher import Match, Record

_Request = tuple[Sequence[Record], Future[list[list[Match]]]]


class Batcher:
    def __init__(self, lookup: Lookup) -> None:
        self.lookup, self._worker = lookup, ThreadPoolExecutor(1, "kgzoo-match")
        self._waiting: deque[tuple[int, _Request]] = deque()

    def match(self, records: Sequence[Record], top_k: int) -> list[list[Match]]:
        """As `Lookup.match`, from any thread."""
        answer: Future[list[list[Match]]] = Future()
        self._waiting.append((top_k, (records, answer)))
        self._worker.submit(self._answer_the_waiting)
        return answer.result()

    def _answer_the_waiting(self) -> None:
        by_top_k = defaultdict(list)
        while self._waiting:
            top_k, request = self._waiting.popleft()
            by_top_k[top_k].append(request)
        for top_k, requests in by_top_k.items():
            self._answer(requests, top_k)

    def _answer(self, requests: Sequence[_Request], top_k: int) -> None:
        try:
            matches = iter(
                self.lookup.match([record for records, _ in requests for record in records], top_k)
            )
        except Exception as error:
            if len(requests) == 1:
                return requests[0][1].set_exception(error)
            # One request's mistake must not fail the others.
            for request in requests:
                self._answer([request], top_k)
        else:
            for records, answer in requests:
                answer.set_result(list(islice(matches, len(records))))
