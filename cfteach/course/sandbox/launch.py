"""Starting students' processes, and killing any that exceeds a limit."""

import json
import math
import os
import site
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from shutil import copyfile
from subprocess import DEVNULL, PIPE
from typing import IO, Any

import psutil
from platformdirs import user_cache_dir

from cfteach.course.sandbox import limits
from cfteach.course.sandbox.privileges import should_drop_privileges, verify_permissions
from cfteach.course.sandbox.scratch import exceeds_disk_limits, remove_directory
from cfteach.curriculum.level import Level
from cfteach.curriculum.notebook_paths import get_packaged_directory, get_packaged_notebook
from cfteach.errors import CourseError

Message = dict[str, Any]  # a request or a reply

CAN_FORK = sys.platform == "linux"  # macOS has fork, but its system libraries are not fork-safe
POLL_SECONDS = 0.05
MAX_TICK_SECONDS = 0.5  # a longer gap between polls means that the grader was suspended
MIN_MEASURED_SECONDS = 0.005  # a shorter request cannot exceed the memory or thread limit
# Loading these cannot change a mark: scipy itself imports a submodule on first use.
SLOW_MODULES = (
    "pandas",
    *(f"scipy.{name}" for name in ("linalg", "optimize", "sparse.csgraph", "spatial", "special")),
)
START_FAILURE = """Could not start Python to run a notebook:
{}
If confinement is what this system refuses, add --unconfined."""
CONFINEMENT_FAILURE = """This system cannot confine students' code: {}. Nothing was graded.
Grade in Docker. Once, in a clone of cfteach, run: docker build -t cfteach .
Then, in the directory that holds the course and the download, run:
  docker run --rm --network none -v .:/root/work cfteach grade DOWNLOAD.zip --course DIR
Or add --unconfined, which runs the notebooks with your own rights over your files and network."""
# Garbage collection would take a tenth of the time that the libraries take to import.
_BOOTSTRAP = f"import gc; gc.disable(); from {__package__}.server import main; main()"
CRASH_CAUSE = "crashed Python or ran out of memory"


class ProcessStopped(Exception):
    """The process died or was killed. The message completes "This cell …"."""

    def __init__(self, cause: str, statement_count: int, is_timeout: bool = False) -> None:
        super().__init__(cause)
        self.statement_count = statement_count  # statements that the request had started
        self.is_timeout = is_timeout


class Process:
    """The grader's handle on one student's process, with a thread that enforces the limits."""

    def __init__(self, requests: IO[bytes], replies: IO[bytes], pid: int, scratch: Path) -> None:
        self.requests, self.replies, self.scratch = requests, replies, scratch
        self.process = psutil.Process(pid)
        self.elapsed_seconds = 0.0  # advanced by the monitor, so it excludes suspensions
        self.deadline = math.inf  # compared with `elapsed_seconds`
        self.kill_cause = ""
        self.is_timed_out = False
        self.closed = threading.Event()
        self.monitor = threading.Thread(target=self._monitor_limits, daemon=True)
        self.monitor.start()

    def send_requests(
        self, requests: Sequence[Message], timeout: float, total_timeout: float = math.inf
    ) -> Iterator[Message]:
        """Send `requests` together, and yield each reply: a dict, but otherwise untrusted.

        Each request has `timeout` seconds, and all have `total_timeout`. `ProcessStopped` is raised
        in place of the first missing reply. The process does not pause between requests, so if it
        exceeds another limit, an earlier request may be the cause.
        """
        start_time, total_deadline = time.monotonic(), self.elapsed_seconds + total_timeout
        self.deadline = self.elapsed_seconds + min(timeout, total_timeout)
        with suppress(OSError):  # the process has died, so no reply will follow
            self.requests.write(json.dumps(requests).encode() + b"\n")
            self.requests.flush()
        for number in range(1, len(requests) + 1):
            timeout = min(timeout, total_deadline - self.elapsed_seconds)
            self.deadline = self.elapsed_seconds + timeout
            reply, statement_count = self._read_reply()
            self.deadline = math.inf
            if self.is_timed_out:
                cause = f"ran for more than {timeout:.3g} seconds"
                raise ProcessStopped(cause, statement_count, is_timeout=True)
            # Checking now attributes a violation to these requests; the monitor might poll later.
            is_slow = time.monotonic() - start_time > MIN_MEASURED_SECONDS
            is_last = number == len(requests) or not isinstance(reply, dict)
            violation = is_last and self._find_violation(check_memory=is_slow)
            if violation or not isinstance(reply, dict):
                raise ProcessStopped(self.kill_cause or violation or CRASH_CAUSE, statement_count)
            yield reply

    def close(self) -> None:
        """Kill the process."""
        self.closed.set()
        self.monitor.join()

    def _read_reply(self) -> tuple[object, int]:
        """Return the next reply, or None, and how many statements its request has started."""
        statement_count = 1
        try:
            while (line := self.replies.readline(limits.REPLY_BYTES)) == b"\n":
                statement_count += 1
            return json.loads(line), statement_count
        except (OSError, ValueError, RecursionError):
            return None, statement_count

    def _monitor_limits(self) -> None:
        last_poll = time.monotonic()
        while not (self.kill_cause or self.is_timed_out or self.closed.wait(POLL_SECONDS)):
            now = time.monotonic()
            self.elapsed_seconds += min(now - last_poll, MAX_TICK_SECONDS)
            last_poll = now
            self.is_timed_out = self.elapsed_seconds > self.deadline
            self.kill_cause = self._find_violation()
        with suppress(psutil.Error):
            self.process.kill()

    def _find_violation(self, check_memory: bool = True) -> str:
        """Describe the exceeded limit on memory, threads or disk; return "" if there is none."""
        with suppress(psutil.Error):  # the process has just died
            if check_memory and self.process.memory_info().rss > limits.MEMORY_BYTES:
                return f"used more than {limits.MEMORY_BYTES // limits.MB} MB of memory"
            if check_memory and self.process.num_threads() > limits.THREAD_COUNT:
                return f"started more than {limits.THREAD_COUNT} threads"
        if exceeds_disk_limits(self.scratch):
            megabytes = limits.DISK_BYTES // limits.MB
            return f"wrote more than {megabytes} MB or {limits.FILE_COUNT} files"
        return ""


@dataclass(frozen=True)
class Sandbox:
    """A factory of students' processes. Worker processes may share one."""

    home: Path  # the temporary directory that holds the scratch directories and the log
    control: socket.socket | None  # to the fork server; None where there is no fork

    def preload(self, level: Level) -> None:
        """Load `level` in the fork server, so that each forked process inherits its modules."""
        if (blank_path := get_packaged_notebook("exercises", level)).is_file():
            self._send_preload_request({"level": level, "blank": str(blank_path)})

    def preload_imports(self, code: str) -> None:
        """Load each of `SLOW_MODULES` that `code` names, so that a class imports it only once."""
        for module in SLOW_MODULES:
            if all(name in code for name in module.split(".")):
                self._send_preload_request({"module": module})

    def _send_preload_request(self, request: Message) -> None:
        if self.control:
            with suppress(OSError):  # `start_process` reports a dead fork server
                self.control.send(json.dumps(request).encode())

    @contextmanager
    def start_process(self, files: Mapping[Path, Path]) -> Iterator[Process]:
        """Start a process in a new directory. `files` maps paths there to files to copy in."""
        with ExitStack() as stack:
            scratch = Path(tempfile.mkdtemp(dir=self.home))
            stack.callback(remove_directory, scratch)
            for copy, original in files.items():
                (scratch / copy).parent.mkdir(parents=True, exist_ok=True)
                copyfile(original, scratch / copy)
            try:
                requests, replies = self._spawn_process(scratch, stack)
                stack.callback(_close_requests, requests)
                pid = json.loads(replies.readline())["pid"]
            except (OSError, ValueError) as error:
                log = (self.home / "log").read_text(encoding="utf-8", errors="replace")
                raise CourseError(START_FAILURE.format(log.strip())) from error
            process = Process(requests, replies, pid, scratch)
            stack.callback(process.close)
            yield process

    def _spawn_process(self, scratch: Path, stack: ExitStack) -> tuple[IO[bytes], IO[bytes]]:
        """Spawn or fork a process, and return its request and reply streams."""
        if self.control is None:
            child = stack.enter_context(
                _start_python(["once", str(scratch), str(os.getpid())], self.home, PIPE, PIPE)
            )
            assert child.stdin and child.stdout
            return child.stdin, child.stdout
        grader_end, child_end = socket.socketpair()
        with grader_end, child_end:
            request = json.dumps({"scratch": str(scratch)}).encode()
            socket.send_fds(self.control, [request], [child_end.fileno()])
            requests = stack.enter_context(grader_end.makefile("wb"))
            return requests, stack.enter_context(grader_end.makefile("rb"))


def _close_requests(requests: IO[bytes]) -> None:
    with suppress(OSError):  # a request to a dead process is still in the buffer
        requests.close()


def find_confinement_obstacle() -> str | None:
    """Return why this system cannot confine a process, or None if it can."""
    if not CAN_FORK:
        return "only Linux can"
    try:
        import landlockpy
        import pyseccomp  # noqa: F401
    except (ImportError, RuntimeError) as error:
        return f"it needs landlockpy, pyseccomp and the system's libseccomp ({error})"
    try:
        landlockpy.abi_version()
    except OSError:
        return "it needs Landlock, which Linux has from 5.13 on, where it is switched on"
    return None


@contextmanager
def open_sandbox(*, confined: bool, private: Iterable[Path] = ()) -> Iterator[Sandbox]:
    """Start a sandbox, and stop all its processes on exit.

    Parameters
    ----------
    confined : bool
        If False, students' code runs with the caller's rights.
    private : iterable of Path
        Paths that stay unreadable even inside a library directory.

    Raises
    ------
    CourseError
        If `confined` is True and this system cannot confine a process.
    """
    private = [path.resolve() for path in (*private, get_packaged_directory("solutions"))]
    obstacle = find_confinement_obstacle() if confined else None
    drops_privileges = confined and should_drop_privileges()
    if drops_privileges:
        verify_permissions(private)
    elif obstacle:
        raise CourseError(CONFINEMENT_FAILURE.format(obstacle))
    home = Path(tempfile.mkdtemp(prefix="cfteach-")).resolve()
    with ExitStack() as stack:
        stack.callback(remove_directory, home)
        control = None
        if CAN_FORK:
            control, server_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
            with server_end:
                stack.enter_context(_start_python(["fork", str(home)], home, server_end, DEVNULL))
            stack.callback(control.close)
            stack.callback(control.shutdown, socket.SHUT_WR)  # also for the workers' copies
            if drops_privileges:
                home.chmod(0o711)  # so that each user reaches their scratch directory
            policy = {
                "private": [str(path) for path in (*private, home)],
                "is_confined": confined,
                "uses_landlock": confined and not obstacle,
                "drops_privileges": drops_privileges,
            }
            control.send(json.dumps({"policy": policy}).encode())
        yield Sandbox(home, control)


def _start_python(
    arguments: list[str], home: Path, stdin: Any, stdout: int
) -> subprocess.Popen[bytes]:
    with (home / "log").open("ab") as log:
        return subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", "-c", _BOOTSTRAP, *arguments],
            env=_build_environment(home),
            cwd=home,
            start_new_session=True,  # Ctrl-C does not signal it, so it can clean up
            stdin=stdin,
            stdout=stdout,
            stderr=log,
        )


def _build_environment(home: Path) -> dict[str, str]:
    """Return only the variables that Python needs to find its libraries."""
    inherited_names = ("SYSTEMROOT", "PATH") if os.name == "nt" else ("LD_LIBRARY_PATH",)
    python_path = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    # Rebuilding this takes seconds, and importing matplotlib to locate it would delay the start.
    font_cache = Path(os.environ.get("MPLCONFIGDIR") or user_cache_dir("matplotlib"))
    return {
        **{name: os.environ[name] for name in inherited_names if name in os.environ},
        **dict.fromkeys(("HOME", "USERPROFILE", "IPYTHONDIR", "TMPDIR"), str(home)),
        **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
        "PYTHONPATH": os.pathsep.join(str(Path(entry).resolve()) for entry in python_path),
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONHASHSEED": "0",
        "MALLOC_ARENA_MAX": "1",  # or each thread reserves 64 MB of the limited address space
        "MPLCONFIGDIR": str(font_cache.resolve()),
        "NBGRADER_EXECUTION": "autograde",
    }
