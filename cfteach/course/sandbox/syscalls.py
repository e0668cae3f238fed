"""The system calls that a student's code may make (Linux only).

Landlock restricts access to file contents. This seccomp allowlist blocks what Landlock permits on
some or all kernels: sockets, signals, new processes, and changes to a file's metadata.
"""

import ctypes
import errno
import fcntl
import os
import socket
import struct
import termios
from tempfile import TemporaryFile

from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg, SyscallFilter

ALLOWED_SYSCALLS = """
    read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 sendfile lseek
    close close_range dup dup2 dup3 pipe pipe2 ftruncate fsync fdatasync fadvise64 umask
    stat lstat fstat newfstatat statx fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat
    rename renameat renameat2
    brk mmap munmap mremap mprotect madvise msync membarrier
    futex set_robust_list set_tid_address rseq sched_yield sched_getaffinity getcpu
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    sendto recvfrom getsockname getsockopt
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait
    sigaltstack restart_syscall pause alarm setitimer getitimer nanosleep clock_nanosleep
    time times gettimeofday clock_gettime clock_getres getrusage getrlimit getrandom uname sysinfo
    getpid gettid getppid getuid geteuid getgid getegid exit exit_group
"""
# An unlisted call fails with ENOSYS, which makes the C library fall back to an older call.
# These fail with EPERM instead, which gives the student a clearer error.
DENIED_SYSCALLS = "socket execve execveat fork vfork chmod fchmod fchmodat utimensat truncate"
CLONE_THREAD = 0x10000
ALLOWED_FCNTLS = (
    *(fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETLK, fcntl.F_SETLK),
    *(fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL),
)
ALLOWED_IOCTLS = (
    termios.TCGETS,
    termios.TIOCGWINSZ,
    termios.FIONBIO,
    termios.FIOCLEX,
    termios.FIONCLEX,
)
PID_PLACEHOLDER = 0x5A5A5A5A  # above every process id, and equal to no other word of the program
PR_SET_SECCOMP, SECCOMP_MODE_FILTER, INSTRUCTION_BYTES = 22, 2, 8

_prctl = ctypes.CDLL(None, use_errno=True).prctl


class _FilterProgram(ctypes.Structure):
    """Linux's `struct sock_fprog`."""

    _fields_ = (("instruction_count", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def compile_filter() -> bytes:
    """Return the filter as a BPF program. This takes longer than a fork, so call it once."""
    rules = SyscallFilter(ERRNO(errno.ENOSYS))
    for name in ALLOWED_SYSCALLS.split():
        rules.add_rule(ALLOW, name)
    for name in DENIED_SYSCALLS.split():
        rules.add_rule(ERRNO(errno.EPERM), name)

    rules.add_rule(ALLOW, "clone", Arg(0, MASKED_EQ, CLONE_THREAD, CLONE_THREAD))
    rules.add_rule(ERRNO(errno.EPERM), "clone", Arg(0, MASKED_EQ, CLONE_THREAD, 0))
    rules.add_rule(ALLOW, "prlimit64", Arg(0, EQ, 0), Arg(2, EQ, 0))  # to read its own limits
    # asyncio needs a socket pair. Unlike a datagram pair, a stream cannot send to other addresses.
    stream = Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM)
    rules.add_rule(ALLOW, "socketpair", Arg(0, EQ, socket.AF_UNIX), stream)
    for command in ALLOWED_FCNTLS:
        rules.add_rule(ALLOW, "fcntl", Arg(1, EQ, command))
    for command in ALLOWED_IOCTLS:
        rules.add_rule(ALLOW, "ioctl", Arg(1, EQ, command))
    # Before Linux 6.2, Landlock let a file that is opened only for reading be truncated.
    for name, flags_index in (("open", 1), ("openat", 2)):
        rules.add_rule(ALLOW, name, Arg(flags_index, MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            rules.add_rule(ALLOW, name, Arg(flags_index, MASKED_EQ, os.O_ACCMODE, mode))
    for name in ("kill", "tgkill"):  # a process may signal itself
        rules.add_rule(ALLOW, name, Arg(0, EQ, PID_PLACEHOLDER))
    with TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()


def enforce_filter(program: bytes) -> None:
    """Load the result of `compile_filter` irreversibly. Raise OSError if the kernel refuses it."""
    program = program.replace(struct.pack("I", PID_PLACEHOLDER), struct.pack("I", os.getpid()))
    header = _FilterProgram(len(program) // INSTRUCTION_BYTES, program)
    if _prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.byref(header)):
        raise OSError(ctypes.get_errno(), "prctl(PR_SET_SECCOMP) failed")
