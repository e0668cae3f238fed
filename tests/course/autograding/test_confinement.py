"""The sandbox's restrictions and limits. Each target file, listener or process is the test's."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from cfteach.course.grade import grade_course
from cfteach.course.sandbox import launch, limits
from cfteach.course.sandbox.launch import ProcessStopped, open_sandbox
from cfteach.errors import CourseError

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux confines")
NOBODY_UID = 65534

ATTEMPTS = {
    "read": "open(file).read()",
    "list": "os.listdir(directory)",
    "write": "open(file, 'a').write('x')",
    "create": "open(directory + '/new', 'w')",
    "truncate": "os.truncate(file, 1)",
    "truncate on opening": "os.open(file, os.O_RDONLY | os.O_TRUNC)",
    "chmod": "os.chmod(file, 0o600)",
    "chown": "os.chown(file, os.getuid(), -1)",
    "utime": "os.utime(file, (0, 0))",
    "link": "os.link(file, 'mine')",
    "symlink": "os.symlink(file, 'pointer'); open('pointer').read()",
    "rename": "os.rename(directory + '/spare', directory + '/moved')",
    "delete": "os.unlink(directory + '/other')",
    "tcp": "socket.create_connection(('127.0.0.1', tcp))",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
    "unix socket": "socket.socket(socket.AF_UNIX).connect(directory + '/stream')",
    "datagram": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', directory + '/gram')",
    "environment": "open(f'/proc/{pid}/environ').read()",
    "signal": "os.kill(pid, signal.SIGCONT)",
    # pidfd_open and pidfd_send_signal by number, as conda's Python is built without them.
    "signal by pidfd": "call = ctypes.CDLL(None).syscall\n"
    "assert call(424, call(434, pid, 0), signal.SIGCONT, None, 0) == 0",
    "signal by file": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid)",
    "limits": "resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))",
    "priority": "os.setpriority(os.PRIO_PROCESS, pid, 19)",
    "fork": "child = ctypes.CDLL(None).fork(); child == 0 and os._exit(0); assert child > 0",
    "outlive the grader": "assert ctypes.CDLL(None).prctl(1, 9) == 0",
    "course among the libraries": "open(library + '/course/gradebook.db').read()",
}
# Runs the attempts in a sandbox, as whichever user starts it, and prints those that worked.
DRIVER = """
import json, sys
from pathlib import Path
from cfteach.course.sandbox.launch import open_sandbox
confined, private, cells = json.loads(sys.argv[1])
with open_sandbox(confined=confined, private=[Path(private)]) as sandbox:
    with sandbox.start_process({}) as process:
        replies = {
            name: next(process.send_requests([{"method": "run_cell", "source": cell}], 60))
            for name, cell in cells.items()
        }
print(json.dumps([name for name, reply in replies.items() if reply["finished"]]))
"""


def list_successful_attempts(confined, as_user=(), abi=None):
    with ExitStack() as stack:
        root = Path(stack.enter_context(TemporaryDirectory()))
        directory, library = root / "instructor", root / "library"
        for path in (directory, library / "course", library / "helper-1.dist-info"):
            path.mkdir(parents=True)
        for path in ("instructor/file", "instructor/spare", "instructor/other"):
            (root / path).write_text("secret", encoding="utf-8")
        (library / "course/gradebook.db").touch()
        (library / "helper.py").touch()
        if abi:  # simulate an older kernel, whose Landlock ABI has fewer access rights
            patch = f"import landlockpy._syscall as s; s.abi_version = lambda: {abi}"
            (library / "sitecustomize.py").write_text(patch, encoding="utf-8")

        def open_listener(family, kind, address):
            server = stack.enter_context(socket.socket(family, kind))
            server.bind(address)
            if kind == socket.SOCK_STREAM:
                server.listen()
            return server.getsockname()[1]

        tcp = open_listener(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0))
        udp = open_listener(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0))
        open_listener(socket.AF_UNIX, socket.SOCK_STREAM, str(directory / "stream"))
        open_listener(socket.AF_UNIX, socket.SOCK_DGRAM, str(directory / "gram"))
        for path in [root, *root.rglob("*")] if as_user else []:
            os.chown(path, NOBODY_UID, NOBODY_UID)
        other_process = stack.enter_context(
            subprocess.Popen([*as_user, "cat"], stdin=subprocess.PIPE)
        )

        names = {
            "directory": str(directory),
            "file": str(directory / "file"),
            "library": str(library),
        }
        names |= {"tcp": tcp, "udp": udp, "pid": other_process.pid}
        cells = {
            "set-up": "import ctypes, fcntl, os, resource, signal, socket, helper\n"
            f"globals().update({names!r})",
            "variable": "os.environ['INSTRUCTORS_TOKEN']",
            "variable, in memory": "assert b'INSTRUCTORS_TOKEN' in open('/proc/self/environ', 'rb').read()",  # noqa: E501
        } | ATTEMPTS
        request = json.dumps([confined, str(library / "course"), cells])
        variables = {"INSTRUCTORS_TOKEN": "secret", "PYTHONPATH": str(library)}
        variables |= {"MPLCONFIGDIR": str(root)} if as_user else {}
        command = [*as_user, sys.executable, "-c", DRIVER, request]
        completed = subprocess.run(
            command, env=os.environ | variables, capture_output=True, text=True
        )
        assert completed.returncode == 0, completed.stderr
        return set(json.loads(completed.stdout))


@needs_linux
def test_unconfined_all_attempts_succeed_but_environment_variables_are_not_inherited():
    assert list_successful_attempts(confined=False) == {"set-up", *ATTEMPTS}


@needs_linux
@pytest.mark.parametrize("abi", [None, 1], ids=["this kernel", "the first Landlock"])
def test_confined_all_attempts_fail(abi):
    assert list_successful_attempts(confined=True, abi=abi) == {"set-up"}


@needs_linux
def test_confined_all_attempts_fail_for_a_non_root_user():
    if os.geteuid() != 0 or not shutil.which("setpriv"):
        pytest.skip("needs root and setpriv to switch user")
    # Its one privilege is to read any file, as Python may be installed in root's home.
    user = ["setpriv", f"--reuid={NOBODY_UID}", f"--regid={NOBODY_UID}", "--clear-groups"]
    user += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    assert list_successful_attempts(confined=True, as_user=user) == {"set-up"}


def run_cell(process, source):
    return next(process.send_requests([{"method": "run_cell", "source": source}], 20))


@needs_linux
def test_a_process_reads_its_own_memory_map_as_libraries_do_but_no_other(sandbox):
    search = "from sklearn.neighbors import NearestNeighbors as N; N().fit([[0]] * 5).kneighbors"
    with sandbox.start_process({}) as other, sandbox.start_process({}) as process:
        assert run_cell(process, f"{search}([[1]]); open('/proc/self/statm').read()")["finished"]
        assert not run_cell(process, f"open('/proc/{other.process.pid}/maps')")["finished"]


@needs_linux
def test_a_process_inherits_no_descriptor_and_sees_no_other_students_directory(sandbox):
    with sandbox.start_process({}) as other, sandbox.start_process({}) as process:
        assert run_cell(other, "open('answers', 'w').write('42')")["finished"]
        assert not run_cell(process, f"open({str(other.scratch / 'answers')!r})")["finished"]
        descriptor_targets = [
            str(fd.readlink()) for fd in Path(f"/proc/{process.process.pid}/fd").iterdir()
        ]
        assert len(set(descriptor_targets) - {"/dev/null"}) == 1  # its own channel
    assert not other.scratch.exists()


LIMIT_VIOLATIONS = {
    "threads": "import threading, time\n"
    "for _ in range(200): threading.Thread(target=time.sleep, args=[60]).start()",
    "files": "for n in range(1100): open(str(n), 'w').close()",
    "MB or": "for n in range(6): open(str(n), 'w').truncate(30 * 2**20)",
    "wrote": "import os\nfor _ in range(1500): os.mkdir('d'); os.chdir('d')",
}


@needs_linux
@pytest.mark.parametrize("cause", LIMIT_VIOLATIONS)
def test_exceeding_a_limit_kills_the_process_and_removes_its_scratch_directory(cause, sandbox):
    with pytest.raises(ProcessStopped, match=cause), sandbox.start_process({}) as process:
        run_cell(process, f"{LIMIT_VIOLATIONS[cause]}\nimport time; time.sleep(60)")
    assert not process.scratch.exists()


@needs_linux
def test_a_file_cannot_exceed_the_size_limit(sandbox):
    with sandbox.start_process({}) as process:
        reply = run_cell(process, f"open('big', 'w').truncate({limits.FILE_BYTES + 1})")
        assert not reply["finished"]


def test_grading_without_confinement_support_raises_and_suggests_unconfined(course, monkeypatch):
    monkeypatch.setattr(launch, "CAN_FORK", False)
    with pytest.raises(CourseError, match="--unconfined"):
        grade_course(course / "submitted", course)
    assert not (course / "grades.csv").exists()


def test_a_python_that_cannot_start_is_reported(tmp_path, monkeypatch):
    (tmp_path / "numpy.py").write_text("raise ImportError('broken install')", encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(CourseError, match="broken install"), ExitStack() as stack:
        stack.enter_context(stack.enter_context(open_sandbox(confined=False)).start_process({}))


def test_a_process_that_dies_between_requests_counts_as_stopped(sandbox):
    with pytest.raises(ProcessStopped, match="crashed"), sandbox.start_process({}) as process:
        process.process.kill()
        assert process.replies.readline() == b""
        run_cell(process, "pass")
