"""Linux only: moves a running process into a sandbox that bubblewrap has made for another.

Bubblewrap can only start a program, and starting Python with JAX takes a second.
"""

from __future__ import annotations

import ctypes
import fcntl
import os
from pathlib import Path

_NAMESPACES = ("cgroup", "ipc", "uts", "net", "pid", "mnt", "user")
_PRIVILEGES = ("Uid", "Gid", "Groups", "Cap", "NoNewPrivs", "Seccomp")
_NS_GET_USERNS = 0xB701
_PR_CAPBSET_DROP, _PR_SET_NO_NEW_PRIVS = 24, 38
_CAPABILITY_VERSION = 0x20080522


def join_sandbox(pid: int) -> int:
    """Returns the id that the process `pid` has in there. OSError if the system refuses.

    Only this process's later children are among the sandbox's processes. It must have one thread.
    """
    theirs = Path("/proc", str(pid))
    id_inside = int(_status(theirs, ("NSpid",))[0].split()[-1])
    folder = (theirs / "cwd").readlink()
    capabilities = range(int(Path("/proc/sys/kernel/cap_last_cap").read_text()) + 1)
    ours = _namespaces(Path("/proc/self"))
    apart = [name for name, id in _namespaces(theirs).items() if id != ours[name]]
    opened = {name: os.open(theirs / "ns" / name, os.O_RDONLY) for name in apart}
    # The sandbox runs in a user namespace below the one that owns its other namespaces.
    owner = fcntl.ioctl(opened["mnt"], _NS_GET_USERNS)
    if os.path.sameopenfile(owner, opened["user"]):
        os.close(opened.pop("user"))
    for descriptor in (owner, *opened.values()):
        _system_call("setns", descriptor, 0)
        os.close(descriptor)
    os.chdir(folder)
    for capability in capabilities:
        _system_call("prctl", _PR_CAPBSET_DROP, capability, 0, 0, 0)
    _system_call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _system_call("capset", (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION), (ctypes.c_uint32 * 6)())
    return id_inside


def is_confined_like(pid: int) -> bool:
    """Whether this process can do no more than one that bubblewrap itself started."""
    ours, theirs = Path("/proc/self"), Path("/proc", str(pid))
    return (
        _namespaces(ours) == _namespaces(theirs)
        and _status(ours, _PRIVILEGES) == _status(theirs, _PRIVILEGES)
        and (ours / "root").samefile(theirs / "root")
        # This link leads to wherever Python was started from, which may be outside.
        and bool(os.statvfs(ours / "exe").f_flag & os.ST_RDONLY)
    )


def _namespaces(process: Path) -> dict[str, int]:
    return {name: (process / "ns" / name).stat().st_ino for name in _NAMESPACES}


def _status(process: Path, fields: tuple[str, ...]) -> list[str]:
    lines = (process / "status").read_text().splitlines()
    return [line for line in lines if line.startswith(fields)]


def _system_call(name: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), f"{name} failed")
