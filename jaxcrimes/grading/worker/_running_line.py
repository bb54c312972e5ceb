"""Tells the parent which line is running, so that a hang or a crash can be blamed on it."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

from jaxcrimes.processes import Report
from jaxcrimes.records import Excerpt, to_json

_HEARTBEAT_SECONDS = 0.1


def keep_reporting(report: Report, file: str) -> None:
    main_thread = threading.get_ident()

    def report_line(frame: FrameType | None) -> None:
        while frame is not None and frame.f_code.co_filename != file:
            frame = frame.f_back
        if frame is not None and frame.f_lineno:
            report(at=to_json(Excerpt.of_line(file, frame.f_lineno)))

    def heartbeat() -> None:
        while True:
            time.sleep(_HEARTBEAT_SECONDS)
            report_line(sys._current_frames().get(main_thread))

    def with_last_words(end: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any) -> Any:
            report_line(sys._getframe())
            return end(*args)

        return call

    os._exit, os.abort = with_last_words(os._exit), with_last_words(os.abort)
    threading.Thread(target=heartbeat, daemon=True).start()
