"""Confining a process on Linux, with no need for root or for user namespaces."""

import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from landlockpy import AccessFS, Ruleset, Scope

import cfteach
from cfteach.course.sandbox import syscalls

READ_ACCESS = AccessFS.READ_FILE | AccessFS.READ_DIR
WRITE_ACCESS = (
    AccessFS.WRITE_FILE
    | AccessFS.TRUNCATE
    | AccessFS.MAKE_REG
    | AccessFS.MAKE_DIR
    | AccessFS.REMOVE_FILE
    | AccessFS.REMOVE_DIR
    | AccessFS.REFER
)
SYSTEM_PATHS = """
    /lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /nix/store /usr/share/fonts /usr/share/zoneinfo
    /etc/ld.so.cache /etc/localtime /etc/mime.types /dev/urandom /dev/zero
    /proc/cpuinfo /sys/devices/system/cpu /sys/fs/cgroup/cpu /sys/fs/cgroup/cpu.max
"""
# scikit-learn and CatBoost read these. They stay unresolved, so that each process gets its own.
PROCESS_PATHS = ("/proc/self/maps", "/proc/self/statm")


class Confinement:
    """Landlock and seccomp rules, computed once and applied in each forked process."""

    def __init__(self, private: list[Path]) -> None:
        self.syscall_filter = syscalls.compile_filter()
        packages = _list_package_directories()
        system_paths = [*SYSTEM_PATHS.split(), f"{sys.prefix}/lib", f"{sys.base_prefix}/lib"]
        roots = {root.resolve() for root in [*packages, *map(Path, system_paths)]}
        readable = {path for root in roots for path in _iter_public_paths(root, private)}
        self.shared_rules = [
            *(
                (str(path), READ_ACCESS if path.is_dir() else AccessFS.READ_FILE)
                for path in readable
            ),
            *((str(path), AccessFS.READ_DIR) for path in packages),  # importing lists a directory
            ("/dev/null", AccessFS.READ_FILE | AccessFS.WRITE_FILE),
            *((path, AccessFS.READ_FILE) for path in PROCESS_PATHS),
        ]
        # landlockpy's first call runs ldconfig to find libc. Forked processes inherit the result.
        self._build_ruleset(Path.cwd()).close()

    def restrict_process(self, scratch: Path) -> None:
        """Allow this process only to read libraries, write in `scratch` and make listed calls."""
        with self._build_ruleset(scratch) as ruleset:
            ruleset.restrict()  # also sets no_new_privs, which seccomp requires
        syscalls.enforce_filter(self.syscall_filter)

    def _build_ruleset(self, scratch: Path) -> Ruleset:
        ruleset = Ruleset(scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET)
        for path, access in [*self.shared_rules, (str(scratch), READ_ACCESS | WRITE_ACCESS)]:
            ruleset.allow_path(path, access)
        return ruleset


def _list_package_directories() -> list[Path]:
    """Return the directories of the standard library, cfteach and installed packages.

    Other entries of `sys.path` are excluded, since an editable install adds a whole checkout.
    """
    installed = [Path(entry) for entry in sys.path if any(Path(entry).glob("*.dist-info"))]
    return [Path(sysconfig.get_path("stdlib")), Path(cfteach.__file__).parent, *installed]


def _iter_public_paths(root: Path, private: list[Path]) -> Iterator[Path]:
    """Yield paths that cover `root` except for `private`, since Landlock has no deny rules."""
    if root in private or root.is_symlink() or not root.exists():
        return
    if any(path.is_relative_to(root) for path in private):
        for child in root.iterdir():
            yield from _iter_public_paths(child, private)
    else:
        yield root
