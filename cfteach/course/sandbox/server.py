"""The process that the grader starts, with a clean environment and none of the course in memory.

With "once" it becomes one student's process. With "fork" (Linux) it loads the libraries a single
time and forks a process for each request.
"""

import gc
import importlib
import json
import os
import signal
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from cfteach.course.sandbox.scratch import remove_directory
from cfteach.course.sandbox.shell import Shell
from cfteach.course.sandbox.student import (
    Server,
    enter_scratch_directory,
    preload_lesson,
    reject_subprocesses,
)

if TYPE_CHECKING:
    from cfteach.course.sandbox.policy import Policy


def serve_one_process(scratch: str, grader_pid: str) -> None:
    """Serve one notebook's requests over stdin and stdout, on a system without fork."""
    threading.Thread(target=_exit_with_process, args=[int(grader_pid)], daemon=True).start()
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    _detach_standard_streams()
    shell = _create_shell()
    enter_scratch_directory(Path(scratch))
    sys.addaudithook(reject_subprocesses)
    Server(shell, replies).serve(requests)


def run_fork_server(home: str) -> None:
    """Serve the control socket, which is stdin, until every grader process has closed it."""
    from cfteach.course.sandbox.policy import Policy  # imports modules that Windows lacks

    control = socket.socket(fileno=os.dup(0))
    _detach_standard_streams()
    child_pids: set[int] = set()
    loaded_levels: set[int | str] = set()
    try:
        shell = _create_shell()
        while True:
            message, received_fds, *_ = socket.recv_fds(control, 2**16, 1)
            if not message:
                break
            request = json.loads(message)
            child_pids -= {pid for pid in child_pids if os.waitpid(pid, os.WNOHANG)[0]}
            if "policy" in request:  # always the first request
                policy = Policy(**request["policy"])
            elif "level" in request:
                if request["level"] not in loaded_levels:
                    preload_lesson(shell, request["level"], Path(request["blank"]))
                loaded_levels.add(request["level"])
                gc.freeze()  # or garbage collection in a child triggers copy-on-write
            elif "module" in request:
                with suppress(ImportError):  # it then fails only the cells that import it
                    importlib.import_module(request["module"])
                gc.freeze()
            else:
                (channel_fd,) = received_fds
                parent_pid = os.getpid()
                if not (pid := os.fork()):
                    control.close()
                    _run_child(shell, policy, Path(request["scratch"]), channel_fd, parent_pid)
                child_pids.add(pid)
                os.close(channel_fd)
    finally:
        for pid in child_pids:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
        remove_directory(Path(home))


def _run_child(
    shell: Shell, policy: "Policy", scratch: Path, channel_fd: int, parent_pid: int
) -> None:
    try:
        requests, replies = os.fdopen(channel_fd, "rb"), os.fdopen(os.dup(channel_fd), "wb")
        enter_scratch_directory(scratch)
        policy.restrict_process(scratch)
        os.dup2(1, 2)  # stderr was open until now, to report a failure to start
        if os.getppid() == parent_pid:
            Server(shell, replies).serve(requests)
    except Exception as error:
        with suppress(OSError):
            os.write(2, f"{error!r}\n".encode())
    finally:
        os._exit(0)


def _exit_with_process(pid: int) -> None:
    """Wait until the process `pid` has exited, and then exit this one."""
    psutil.Process(pid).wait()
    os._exit(1)


def _create_shell() -> Shell:
    shell = Shell.create()
    shell.enable_matplotlib("inline")
    gc.freeze()
    return shell


def _detach_standard_streams() -> None:
    """Redirect stdin and stdout to the null device, so that cells cannot use the pipes."""
    null_device = os.open(os.devnull, os.O_RDWR)
    os.dup2(null_device, 0)
    os.dup2(null_device, 1)
    os.close(null_device)


def main() -> None:
    """Run the mode in `sys.argv`. Garbage collection is disabled until a student's code runs."""
    mode, *arguments = sys.argv[1:]
    if mode == "once":
        serve_one_process(*arguments)
    else:
        run_fork_server(*arguments)
    os._exit(0)
