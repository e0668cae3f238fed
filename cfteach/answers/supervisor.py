"""Running a student's function with timeouts and with its output suppressed.

The function runs in a worker thread that the calling thread watches, which needs neither signals
nor processes. Where no thread can be started (Pyodide), it runs in the calling thread without
timeouts. This guards against accidents only; confinement is the grader's job.
"""

import builtins
import inspect
import io
import logging
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from types import CodeType, FrameType
from typing import Any

import numpy as np

from cfteach.answers.calls import MAX_TEXT_LENGTH, CallResult, Case, call_function

# Timeouts count CPU time, so that load on the machine does not fail a correct answer.
CALL_TIMEOUT_SECONDS = 3.0
TOTAL_TIMEOUT_SECONDS = 15.0
POLL_INTERVAL_SECONDS = 0.05
IDLE_TIME_WEIGHT = 0.2  # blocked time counts at this rate, so that a sleeping loop times out

# A call into SOLVER_PACKAGES forfeits the credit, unless it is in one of the two allowlists.
SOLVER_PACKAGES = ("cfteach.recourse.", "cfteach.estimators.", "cfteach.levels.")
ALLOWED_MODULES = ("cfteach.recourse.model", "cfteach.recourse.exact", "cfteach.levels.givens")
ALLOWED_FUNCTIONS = ("score", "sigmoid", "hinge", "hinge_slope")

_stream_lock = threading.RLock()  # suppress_output replaces streams that all threads share


class Supervisor:
    """Records the calls that a task makes to a student's function.

    Parameters
    ----------
    function : callable
        The student's function.
    reference : callable
        The exercise's solution, which `function` must not call.

    Attributes
    ----------
    results : list of CallResult
        One for each `call_function`, then a "too-slow" result if the task timed out.
    executed_code : dict
        The code objects that traced calls ran, keyed by id because hashing code is slow.
    calls_solver : bool
        Whether a traced call ran `reference` or the library's solvers.
    traced_frame_count : int
        The number of Python frames that traced calls entered.
    """

    def __init__(self, function: Callable[..., Any], reference: Callable[..., Any]) -> None:
        self.results: list[CallResult] = []
        self.executed_code: dict[int, CodeType] = {}
        self.calls_solver = False
        self.traced_frame_count = 0
        self._function = function
        self._reference_code = getattr(reference, "__code__", None)
        self._stdout = TruncatingStream()
        self._traced_case: Case = {}
        self._is_cancelled = False
        self._task_result = Future[bool]()

    def run_task(self, task: Callable[[], bool]) -> bool:
        """Run `task`, which uses `call_function`. Return its result, or False on a timeout."""
        with suppress_output() as self._stdout:
            worker = threading.Thread(target=self._run_worker, args=[task], daemon=True)
            try:
                worker.start()
            except RuntimeError:  # the platform has no threads
                return task()
            try:
                has_finished = self._wait_for_worker(worker)
                results = self.results.copy()
            finally:  # also on KeyboardInterrupt
                self._cancel_worker(worker)
        if not has_finished:
            self.results = [*results, CallResult("too-slow", "", self._stdout.pop_text())]
            return False
        return self._task_result.result()

    def call_function(self, case: Case, trace: bool) -> CallResult:
        """Call the function on `case`. Tracing finds solver calls, but doubles the run time."""
        if trace:
            self._traced_case = case
            previous_tracer = sys.gettrace()
            sys.settrace(self._trace_call)
        result = call_function(self._function, case)
        if trace:
            sys.settrace(previous_tracer)
        if self._is_cancelled:
            raise SystemExit
        if self._stdout.text:
            result = result._replace(stdout=self._stdout.pop_text())
        self.results.append(result)
        return result

    def _run_worker(self, task: Callable[[], bool]) -> None:
        try:
            self._task_result.set_result(task())
        except BaseException as error:
            self._task_result.set_exception(error)

    def _wait_for_worker(self, worker: threading.Thread) -> bool:
        """Return whether `worker` finishes within the timeouts. Imports are not counted."""
        call_index, call_seconds, total_seconds = 0, 0.0, 0.0
        while call_seconds <= CALL_TIMEOUT_SECONDS and total_seconds <= TOTAL_TIMEOUT_SECONDS:
            start_time = time.process_time()
            worker.join(POLL_INTERVAL_SECONDS)
            if not worker.is_alive():
                return True
            if call_index != len(self.results):
                call_index, call_seconds = len(self.results), 0.0
            if not _is_importing(worker):
                idle_seconds = IDLE_TIME_WEIGHT * POLL_INTERVAL_SECONDS
                elapsed_seconds = max(time.process_time() - start_time, idle_seconds)
                call_seconds += elapsed_seconds
                total_seconds += elapsed_seconds
        return False

    def _cancel_worker(self, worker: threading.Thread) -> None:
        """Interrupt `worker` as Ctrl-C would. If it catches that and continues, suspend it."""
        self._is_cancelled = True
        for exception_type in (SystemExit, _SuspendThread):
            if worker.is_alive():
                _raise_in_thread(worker, exception_type)
                worker.join(10 * POLL_INTERVAL_SECONDS)

    def _trace_call(self, frame: FrameType, event: str, arg: object) -> None:
        """Record a Python call. Returning None disables line events, which would be slow."""
        self.traced_frame_count += 1
        code = frame.f_code
        if id(code) in self.executed_code:
            return
        module_name = _get_module_name(frame)
        if module_name == "IPython.core.autocall":  # a notebook's exit() would end the kernel
            raise SystemExit
        is_function = code.co_flags & inspect.CO_OPTIMIZED  # as opposed to a module or class body
        is_solver = is_function and module_name.startswith(SOLVER_PACKAGES)
        if is_solver or code is self._reference_code:
            argument_code_ids = set(map(id, _iter_argument_code(self._traced_case)))
            self.calls_solver |= not any(
                _is_allowed(caller) or id(caller.f_code) in argument_code_ids
                for caller in _list_frames(frame)
            )
        else:
            self.executed_code[id(code)] = code


class _SuspendThread(BaseException):
    """Blocks the thread in which it is raised, since that thread is the one to instantiate it."""

    def __init__(self, *_: object) -> None:
        threading.Event().wait()


def _raise_in_thread(thread: threading.Thread, exception_type: type[BaseException]) -> None:
    import ctypes  # only needed after a timeout

    thread_id = ctypes.c_ulong(thread.ident or 0)
    ctypes.pythonapi.PyThreadState_SetAsyncExc(thread_id, ctypes.py_object(exception_type))


def _is_allowed(frame: FrameType) -> bool:
    """Return whether `frame` runs allowlisted code, or imports a module of `SOLVER_PACKAGES`."""
    module_name, function_name = _get_module_name(frame), frame.f_code.co_name
    return module_name in ALLOWED_MODULES or (
        module_name.startswith(SOLVER_PACKAGES)
        and function_name in (*ALLOWED_FUNCTIONS, "<module>")
    )


def _iter_argument_code(case: Case) -> Iterator[CodeType]:
    """Yield the code of the functions in `case`, and of its objects' methods: all may be called."""
    for value in case.values():
        if isinstance(value, (np.ndarray, float)):
            continue
        methods = (method for base in type(value).__mro__ for method in vars(base).values())
        for function in (getattr(value, "func", value), *methods):  # `func` unwraps a partial
            if inspect.isfunction(function) or inspect.ismethod(function):
                yield function.__code__


def _is_importing(thread: threading.Thread) -> bool:
    top_frame = sys._current_frames().get(thread.ident or 0)
    frames = _list_frames(top_frame) if top_frame else []
    return any(_get_module_name(frame).startswith("importlib") for frame in frames)


def _list_frames(top_frame: FrameType) -> list[FrameType]:
    return [frame for frame, _ in traceback.walk_stack(top_frame)]


def _get_module_name(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


class TruncatingStream(io.StringIO):
    """A text stream that keeps only the first `MAX_TEXT_LENGTH` characters written to it."""

    text = ""

    def write(self, text: str) -> int:
        self.text += text[: MAX_TEXT_LENGTH - len(self.text)]
        return len(text)

    def pop_text(self) -> str:
        """Return the kept text and clear it."""
        text, self.text = self.text, ""
        return text


def _reject_input(prompt: object = "") -> str:
    raise RuntimeError("input() has no keyboard here; use the function's arguments")


@contextmanager
def suppress_output() -> Iterator[TruncatingStream]:
    """Capture stdout, and discard stderr, warnings and logs: nbgrader scores stderr output as 0."""
    with (
        _stream_lock,
        redirect_stdout(TruncatingStream()) as stdout,
        redirect_stderr(TruncatingStream()),
        warnings.catch_warnings(action="ignore"),
    ):
        saved_state = builtins.input, sys.stdin, logging.root.manager.disable
        builtins.input, sys.stdin = _reject_input, TruncatingStream()
        logging.disable()
        try:
            yield stdout
        finally:
            builtins.input, sys.stdin, logging_level = saved_state
            logging.disable(logging_level)
