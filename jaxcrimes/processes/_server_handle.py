"""The parent's end of a fork server."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import select
import socket
import struct
import tempfile
from collections.abc import Callable
from typing import IO

from jaxcrimes.processes._child import Handle

# A running server forks in milliseconds, unless a child has got at it.
_FORK_SECONDS = 30
_CREDENTIALS = struct.Struct("iII")

End = Callable[[], object]
Start = Callable[[socket.socket, IO[bytes]], End]


class ForkServer:
    """`start` is given the server's standard input and its log, and returns what ends it."""

    def __init__(self, start: Start) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._has_forked = False
        self._control, theirs = socket.socketpair()
        with theirs:
            self._end = start(theirs, self._log)

    def fork(self) -> Handle:
        their_requests, requests = os.pipe()
        replies, their_replies = os.pipe()
        output, their_output = os.pipe()
        lifeline, their_lifeline = socket.socketpair()
        lifeline.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        keepers: list[int] = []
        theirs = [their_requests, their_replies, their_output, their_lifeline.detach()]
        # If the server is dead, the pipes close and the child is reported as never ready.
        with contextlib.suppress(OSError):
            socket.send_fds(self._control, [b"!"], theirs)
        for descriptor in theirs:
            os.close(descriptor)

        def keeper() -> int:
            if not keepers:
                greeting, signed, *_ = lifeline.recvmsg(1, socket.CMSG_SPACE(_CREDENTIALS.size))
                if not (greeting and signed):
                    raise ConnectionError("the keeper has gone")
                keepers.append(_CREDENTIALS.unpack(signed[0][2])[0])
                self._has_forked = True
            return keepers[0]

        def end() -> int | None:
            with lifeline, contextlib.suppress(OSError, ValueError):
                lifeline.settimeout(10)
                lifeline.shutdown(socket.SHUT_WR)
                keeper()
                return int(lifeline.recv(16))
            return None

        def has_exited() -> bool:
            with contextlib.suppress(OSError, ValueError):
                # Until the keeper's greeting is read, the child's own pipe tells of its death.
                return bool(keepers and _is_readable(lifeline))
            return True

        pipes = os.fdopen(requests, "wb"), os.fdopen(replies, "rb"), os.fdopen(output, "rb")
        handle = Handle(*pipes, end, has_exited, self._read_log, keeper)
        if self._has_forked:
            return dataclasses.replace(handle, start_up_seconds=_FORK_SECONDS)
        return handle

    def _read_log(self) -> str:
        with contextlib.suppress(OSError, ValueError):
            return os.pread(self._log.fileno(), 2**16, 0).decode(errors="replace")
        return ""

    def close(self) -> None:
        self._end()
        self._control.close()
        self._log.close()


def _is_readable(connection: socket.socket) -> bool:
    # `select` refuses the high descriptors that many lanes bring.
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(0))
