"""Finds the exceptions in pasted text: a traceback, a log, pytest's output or a notebook's.

A search box turns line breaks into spaces, so nothing here depends on them. The site's
`error-search.js` takes the same steps with the same patterns, which must suit JavaScript too. Each
pattern looks at a bounded stretch of text, so the time is linear.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from jaxcrimes.crimes._catalogue import CRIMES

# Some libraries' exceptions, such as Flax's `ScopeCollectionNotFound`, have no such ending.
_CLASSES = dict.fromkeys(
    each.exception for crime in CRIMES for each in crime.errors if "Error" not in each.exception
)
_CLASS = "|".join([r"(?:[A-Z]\w{0,60})?(?:Error|Exception)", *_CLASSES])
_IN_JAX = r"jax[/\\]{1,2}_src[/\\]{1,2}"

# Each is applied in turn to the whole text.
CLEANING = (
    # Colours, also where the escape character was spelt out or lost on the way.
    (r"(?:\x1b|\\x1b|\\u001b|\\033|\^\[|\u241b)?\[[\d;]{1,20}m|\x1b\[m", ""),
    # A traceback in a JSON log, and the frame that rich draws around one.
    (r"\\n(?![a-z])|\u2502", " "),
    (r'\\"', '"'),
    # How IPython, rich and pytest point at the line that failed.
    (r"(?:->|\u2771) {0,9}\d{1,9} |(?:^|\s)> {3}", " \u25b6 "),
    (r"\s+", " "),
    (r"(\w{100})\w+", r"\1"),
)
PATTERNS = {
    # What one exception's text begins with. After "The error was:" JAX quotes an inner one.
    "start": (
        r"(?<!was: )Traceback \(most recent call last\)|_ test\S{1,200} _|___ \w{1,99}\.test"
        r"|(?<=direct cause of the following exception:)|(?<=another exception occurred:)"
    ),
    "quoted_traceback": r"was: Traceback",
    "cause": r"The above exception was the direct cause",
    "caught": r"During handling of the above exception",
    "head": rf"(?<!except )(?<!was: )\b({_CLASS}): ",
    # pytest also prints whole functions, whose docstrings can quote errors.
    "pytest_head": rf" E (?:\w{{1,40}}\.){{0,9}}({_CLASS}): ",
    # JAX raises neither, but their messages can quote any text.
    "plain_class": r"^(?:Assertion|Key)Error$",
    # The group is the function, as Python, IPython, Colab, rich and pytest write a frame.
    "frame": (
        r'(?:\.py"?|>"?|In ?\[\d{1,9}\])(?:, line \d{1,9},|:\d{1,9}[:,]?)? in '
        r"(?:[\w<>]{1,99}\.){0,9}([\w<>]+)"
    ),
    "jax_file": rf"{_IN_JAX}\S*$",
    # The tracer's own methods, which Python calls for `if` and `float`, and which pass calls on.
    "tracers_own": rf"{_IN_JAX}core\.py\S* (?:line \S+ )?in \S+$|\b(?:meth|op)$",
    # pytest names the last frame's file after the message, and shows that whole function before.
    "pytest_ends_in_jax": rf"{_IN_JAX}(?!core\.)\S{{1,80}}\.py:\d+: [A-Z]",
    "definition": r"\bdef (\w+)\(",
    # It ends where IPython numbers the next line, or pytest begins the message.
    "failed_line": r"^\u25b6 (.*?)(?: \d+ | E |$)",
    "sign_of_jax": (
        r"[/\\](?:jax|flax|optax|equinox|chex)[/\\]|Tracer|JAX has removed"
        r"|\b(?:jax|jnp|lax|nnx|eqx|optax)\.[\w.]{1,60}\("
    ),
}
LIMITS = {"exceptions": 20, "message": 6000, "path": 80, "line": 300}
TRACEBACK_FORMAT = {"cleaning": CLEANING, "patterns": PATTERNS, "limits": LIMITS}


@dataclass(frozen=True)
class PastedError:
    """One exception.

    Attributes:
        name: Its class, or "" if the text does not begin a message with one.
        called: The function of JAX that the failing line called, if the frames show it.
        line: The last line outside JAX that ran.
        may_be_from_jax: False if there are frames, and nothing in or around them is JAX's.
    """

    name: str
    message: str
    called: str = ""
    line: str = ""
    may_be_from_jax: bool = True


def read_errors(pasted: str) -> list[PastedError]:
    """The last few exceptions, the latest first. Text that has none is taken for a message.

    One that was caught is left out with its causes, unless the next was raised `from` it.
    """
    for pattern, replacement in CLEANING:
        pasted = re.sub(pattern, replacement, pasted)
    if not (_first("head", pasted) or _first("frame", pasted)):
        return [PastedError("", pasted[-LIMITS["message"] :])]
    distinct: dict[str, PastedError] = {}
    is_caught = False
    for part in reversed(re.split(PATTERNS["start"], pasted)):
        is_in_chain = bool(_first("cause", part) or not _first("head", part))
        is_caught = bool(_first("caught", part)) or (is_caught and is_in_chain)
        for error in () if is_caught else _errors_in(part):
            if len(distinct) < LIMITS["exceptions"] and not _first("plain_class", error.name):
                # A log may repeat one error many times, with other numbers.
                distinct.setdefault(re.sub(r"\d", "", error.message), error)
    return list(distinct.values())


def _errors_in(part: str) -> Iterator[PastedError]:
    """Frames lead up to one exception. Text without frames may hold several."""
    heads = _all("head", part)
    if not heads:
        return
    head = _first("pytest_head", part) or heads[0]
    stack, message = part[: head.start()], part[head.end() :][: LIMITS["message"]]
    if _first("frame", stack) or "\u25b6" in stack or _first("quoted_traceback", message):
        called, line = _call_and_line(stack)
        if not called and _first("pytest_ends_in_jax", message):
            called = ["", *re.findall(PATTERNS["definition"], stack)][-1]
        shows_jax = _first("sign_of_jax", stack + message) is not None
        yield PastedError(head[1], message, called, line, shows_jax)
        return
    end = len(part)
    for head in reversed(heads):
        yield PastedError(head[1], part[head.end() : end][: LIMITS["message"]])
        end = head.start()


def _call_and_line(stack: str) -> tuple[str, str]:
    called, start, end = "", 0, len(stack)
    for frame in reversed(_all("frame", stack)):
        path = stack[max(frame.start() - LIMITS["path"], 0) : frame.start()]
        if not _first("jax_file", path):
            start = frame.end()
            break
        called = called if _first("tracers_own", path + frame[0]) else frame[1]
        end = frame.start()
    code = stack[start:end]
    pointed_at = _first("failed_line", code[code.rfind("\u25b6") :][: LIMITS["line"]])
    return called, pointed_at[1] if pointed_at else code[: LIMITS["line"]]


def _first(pattern_name: str, text: str) -> re.Match[str] | None:
    return re.search(PATTERNS[pattern_name], text)


def _all(pattern_name: str, text: str) -> list[re.Match[str]]:
    return list(re.finditer(PATTERNS[pattern_name], text))
