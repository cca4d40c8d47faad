"""Maps a function over a stream on several cores, in order and in bounded memory."""

import os
import pickle
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, cycle
from typing import Any, TypeVar

from nncalc.errors import Error

T = TypeVar("T")
R = TypeVar("R")

_WORTH_FORKING = 0.004  # seconds of work; starting the workers takes about as long
_MOST_WORKERS = 64


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def widen_pipe(descriptor: int) -> None:
    """Let a pipe hold whole blocks, where the system allows it."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, 1 << 20)


def ordered_map(
    work: Callable[[T], R],
    items: Iterable[T],
    jobs: int,
    may_start: Callable[[], bool] = lambda: True,
) -> Iterator[R]:
    """`map(work, items)`, moving to forked workers once the job has proved large.

    Workers inherit `work`, so only items and results are pickled. Without `fork`, all the work is
    done in this process.
    """
    items, spent = iter(items), 0.0
    for item in items:
        if spent > _WORTH_FORKING and jobs > 1 and hasattr(os, "fork") and may_start():
            yield from _in_workers(work, chain([item], items), min(jobs, _MOST_WORKERS))
            return
        start = time.perf_counter()
        result = work(item)
        spent += time.perf_counter() - start
        yield result


def _in_workers(work: Callable[[T], R], items: Iterator[T], jobs: int) -> Iterator[R]:
    from queue import SimpleQueue
    from threading import Thread

    workers: list[_Worker] = []
    turns: SimpleQueue[_Worker | BaseException | None] = SimpleQueue()

    def feed() -> None:
        """Has its own thread, so that results flow while input is awaited. Full pipes pace it."""
        try:
            for item, worker in zip(items, cycle(workers)):
                turns.put(worker)
                worker.send(item)
            turns.put(None)
        except BaseException as error:
            turns.put(error)
        for worker in workers:
            worker.stop_sending()

    try:
        with suppress(OSError):  # at the system's limit of processes, make do with fewer
            while len(workers) < jobs:
                workers.append(_Worker(work, workers))
        if not workers:
            yield from map(work, items)
            return
        Thread(target=feed, daemon=True).start()
        while turn := turns.get():
            if isinstance(turn, BaseException):
                raise turn
            yield turn.receive()
    finally:
        for worker in workers:
            worker.kill()


class _Worker:
    def __init__(self, work: Callable[[Any], Any], others: list["_Worker"]) -> None:
        (items_out, items_in), (results_out, results_in) = os.pipe(), os.pipe()
        widen_pipe(items_in)
        widen_pipe(results_in)
        self._descriptors = items_in, results_out
        self._pid = os.fork()
        if not self._pid:
            try:
                # With these closed, a worker sees the end of its pipe if the parent is killed.
                for worker in (self, *others):
                    for descriptor in worker._descriptors:
                        os.close(descriptor)
                _serve(work, items_out, results_in)
            finally:
                os._exit(0)
        os.close(items_out)
        os.close(results_in)
        self._items = os.fdopen(items_in, "wb")
        self._results = os.fdopen(results_out, "rb")

    def send(self, item: object) -> None:
        pickle.dump(item, self._items, pickle.HIGHEST_PROTOCOL)
        self._items.flush()

    def stop_sending(self) -> None:
        with suppress(OSError):
            self._items.close()

    def receive(self) -> Any:
        try:
            result, error = pickle.load(self._results)
        except (EOFError, pickle.UnpicklingError):
            raise Error(
                "a worker process died, so the output is incomplete; "
                "if memory ran out, try fewer --jobs"
            ) from None
        if error:
            raise error
        return result

    def kill(self) -> None:
        with suppress(OSError):
            os.kill(self._pid, 9)
            os.waitpid(self._pid, 0)
        self._results.close()


def _serve(work: Callable[[Any], Any], items: int, results: int) -> None:
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    with open(items, "rb") as inbox, open(results, "wb") as outbox:
        while inbox.peek(1):
            item = pickle.load(inbox)
            answer: tuple[Any, Exception | None]
            try:
                answer = work(item), None
            except Exception as error:
                answer = None, error
            pickle.dump(answer, outbox, pickle.HIGHEST_PROTOCOL)
            outbox.flush()
