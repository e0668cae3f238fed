"""A process pool in which a worker that dies fails only its own call."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from cfteach.course.sandbox.launch import CAN_FORK

T = TypeVar("T")
Call = tuple[Any, ...]  # a function, then the arguments that follow the shared context

_worker_context: Any


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_calls(
    context: object, items: Sequence[T], build_call: Callable[[T], Call], worker_count: int
) -> Iterator[tuple[T, Any]]:
    """Yield each item with its call's result, as the calls finish.

    `build_call` runs in this process just before its call is sent, so that only a few calls'
    arguments are in memory at once. Each function gets `context` as its first argument. The result
    of a call that kills its worker is a BrokenProcessPool.
    """
    remaining, worker_count = iter(items), min(worker_count, len(items))
    while suspects := (yield from _run_until_broken(context, remaining, build_call, worker_count)):
        for item in suspects:
            if (yield from _run_until_broken(context, iter([item]), build_call, 1)):
                yield item, BrokenProcessPool("a worker process died")


def start_process(function: Callable[..., None], *arguments: Any) -> BaseProcess:
    """Call `function` in a new process, which ends if this one does."""
    process = _get_start_method().Process(target=_run_as_worker, args=(function, *arguments))
    process.start()
    return process


def _run_until_broken(
    context: object, items: Iterator[T], build_call: Callable[[T], Call], worker_count: int
) -> Generator[tuple[T, Any], None, list[T]]:
    """Yield results. If a worker dies, return the items that were in progress."""
    if not worker_count:
        return []
    executor = ProcessPoolExecutor(
        worker_count, _get_start_method(), _initialize_worker, (context,)
    )
    running: dict[Future[Any], T] = {}
    unsent: list[T] = []
    try:
        while (unsent := list(islice(items, 2 * worker_count - len(running)))) or running:
            while unsent:
                running[executor.submit(_run_call, *build_call(unsent[0]))] = unsent[0]
                del unsent[0]
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                result = future.result()
                yield running.pop(future), result
    except BrokenProcessPool:
        return [*running.values(), *unsent]
    finally:
        executor.shutdown(wait=not running, cancel_futures=True)
    return []


def _get_start_method() -> Any:
    return multiprocessing.get_context("fork" if CAN_FORK else "spawn")


def _run_as_worker(function: Callable[..., None], *arguments: Any) -> None:
    _initialize_worker(None)
    function(*arguments)


def _initialize_worker(context: object) -> None:
    global _worker_context
    _worker_context = context
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker without a traceback
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _run_call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(_worker_context, *arguments)
