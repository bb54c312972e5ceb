"""Bubblewrap: an empty machine with no network, into which only Python is let."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from jaxcrimes.processes._confinement import FILE_LIMIT_BYTES, bare_environment

SCRATCH = "/tmp"
_SYSTEM_PREFIXES = ("/", "/usr", "/usr/local")
_SYSTEM_FILES = ("/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime", "/nix/store")
_IN_A_PREFIX = ("bin", "lib", "lib64", "pyvenv.cfg")
# A source tree on the import path holds more than its packages, so these are let in one by one.
_PACKAGES = ("jaxcrimes", "jax", "jaxlib", "numpy", "scipy", "psutil", "flatbuffers")
_NOBODY = "65534"
_APART = (
    *("--unshare-all", "--unshare-user", "--uid", _NOBODY, "--gid", _NOBODY),
    *("--hostname", "sandbox", "--cap-drop", "ALL", "--die-with-parent"),
)
_TRIAL_SECONDS = 120
_INSTALLING = {
    "apt": "apt install bubblewrap",
    "dnf": "dnf install bubblewrap",
    "pacman": "pacman -S bubblewrap",
    "zypper": "zypper install bubblewrap",
}
_APPARMOR_RULE = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_PROFILE = "/etc/apparmor.d/bwrap"


class NoSandbox(Exception):
    """Why there is none here, as a clause."""

    @property
    def next_step(self) -> str:
        """How to get one on this system."""
        if sys.platform != "linux":
            return "Grade on Linux: a virtual machine or WSL 2 will do."
        if (program := shutil.which("bwrap")) is None:
            found = (command for tool, command in _INSTALLING.items() if shutil.which(tool))
            return f"Install it with `sudo {next(found, _INSTALLING['apt'])}`."
        with contextlib.suppress(OSError):
            if _APPARMOR_RULE.read_text().strip() == "1":
                profile = f"abi <abi/4.0>, profile bwrap {os.path.realpath(program)} "
                profile += "flags=(unconfined) { userns, }"
                return (
                    "AppArmor denies it user namespaces, as on Ubuntu 24.04. To allow them, run\n"
                    f"  echo {shlex.quote(profile)} | sudo tee {_APPARMOR_PROFILE}\n"
                    f"  sudo apparmor_parser -r {_APPARMOR_PROFILE}"
                )
        return (
            "It needs unprivileged user namespaces, which most containers lack. Grade outside the "
            "container, or turn them on with `sudo sysctl user.max_user_namespaces=15000`."
        )


@dataclass(frozen=True)
class Sandbox:
    program: str
    help_text: str

    @classmethod
    def find(cls) -> Sandbox:
        """One that has been seen to run this Python."""
        if sys.platform != "linux":
            raise NoSandbox("bubblewrap runs only on Linux")
        if (program := shutil.which("bwrap")) is None:
            raise NoSandbox("bubblewrap is not installed")
        sandbox = cls(program, _output_of([program, "--help"]))
        _output_of([*sandbox.command((), ()), sys.executable, "-P", "-c", "import jaxcrimes"])
        return sandbox

    def command(
        self, readable: Iterable[Path], hidden: Iterable[Path], writable: Iterable[Path] = ()
    ) -> tuple[str, ...]:
        """The words to put before a program.

        Nothing is there but Python and the given paths, less whatever of `hidden` is in them.
        """
        shown = _outermost([*_python_paths(), *readable], hidden := list(hidden))
        mounts = [(path, ["--ro-bind", str(path.resolve()), str(path)]) for path in shown]
        mounts += [(path, ["--bind", str(path), str(path)]) for path in writable]
        covered = {
            path / secret.relative_to(path.resolve())
            for path in shown
            for secret in (secret.resolve() for secret in hidden if secret.exists())
            if path.resolve() in secret.parents
        }
        for path in covered:
            cover = ["--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull]
            mounts.append((path, [*cover, str(path)]))
        for link in _links_to_python():
            if not any(link.is_relative_to(path) for path in shown):
                mounts.append((link, ["--symlink", str(link.resolve()), str(link)]))

        # Both options are newer than the bubblewrap of some supported systems.
        size = ["--size", str(FILE_LIMIT_BYTES)] * ("--size" in self.help_text)
        no_nesting = ["--disable-userns"] * ("--disable-userns" in self.help_text)
        words = [self.program, *_APART, *no_nesting, "--proc", "/proc", "--dev", "/dev"]
        words += [*size, "--tmpfs", SCRATCH, *size, "--tmpfs", "/dev/shm"]
        for _, mount in sorted(mounts, key=lambda entry: len(entry[0].parts)):
            words += mount
        for folder in (*(str(path) for path in covered if path.is_dir()), "/dev", "/"):
            words += ["--remount-ro", folder]
        return (*words, "--chdir", SCRATCH, "--")


def _output_of(command: list[str]) -> str:
    try:
        done = subprocess.run(
            command,
            env=bare_environment(SCRATCH),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TRIAL_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NoSandbox(f"bubblewrap does not start ({type(error).__name__})") from None
    if done.returncode:
        said = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise NoSandbox(f"bubblewrap does not work here ({said})")
    return done.stdout


def _python_paths() -> Iterator[Path]:
    yield from map(Path, _SYSTEM_FILES)
    prefixes = {sys.prefix, sys.exec_prefix, sys.base_prefix, sys.base_exec_prefix}
    # Never a whole prefix: `python -m venv .` makes one of the folder that holds the class.
    for prefix in prefixes.union(_SYSTEM_PREFIXES):
        yield from (Path(prefix, name) for name in _IN_A_PREFIX)
    yield Path(sys.executable).resolve()
    for libraries in filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)):
        yield from Path(libraries).glob("*.so*")
    for folder in map(Path, filter(None, sys.path)):
        if folder.name in ("site-packages", "dist-packages") or any(folder.glob("jax-*.dist-info")):
            yield folder
    for spec in map(importlib.util.find_spec, _PACKAGES):
        if spec and spec.origin:
            yield Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)


def _outermost(paths: list[Path], hidden: list[Path]) -> list[Path]:
    """Those that exist, by both of their names, less those that another already brings in."""
    names = {name for path in paths if path.exists() for name in (path.absolute(), path.resolve())}
    secrets = {secret.resolve() for secret in hidden}

    def is_brought_in(path: Path) -> bool:
        for parent in path.parents:
            if parent in names:
                return True
            if parent.resolve() in secrets:
                return False
        return False

    return sorted(path for path in names if not is_brought_in(path))


def _links_to_python() -> Iterator[Path]:
    """A virtual environment's Python can be a link to a link in the user's home."""
    path = Path(sys.executable)
    while path != path.resolve():
        yield path
        if not path.is_symlink():
            return
        path = Path(os.path.normpath(path.parent / path.readlink()))
