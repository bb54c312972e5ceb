"""Keeps the names of private modules and types out of the API reference."""

from __future__ import annotations

import re
from typing import cast

from sphinx.application import Sphinx

# The path of `package._module.Name`, or the underscore of `_Name`.
_PRIVATE = re.compile(r"~?(?:\w+\.)+_\w+\.(?:\w+\.)*(?=[A-Z])|(?:~?(?:\w+\.)+)?\b_(?=[A-Z])")
# Napoleon, at the default of 500, first writes each attribute's type into the docstring.
_AFTER_NAPOLEON = 600


def hide_private_names(app: Sphinx) -> None:
    app.connect("autodoc-process-docstring", _in_docstring, _AFTER_NAPOLEON)
    app.connect("autodoc-process-signature", _in_signature)


def _in_docstring(app: Sphinx, *details: object) -> None:
    lines = cast("list[str]", details[-1])
    lines[:] = [_PRIVATE.sub("", line) for line in lines]


def _in_signature(app: Sphinx, *details: str | None) -> tuple[str | None, ...]:
    """The last two details are the parameters and the type of the result."""
    return tuple(text and _PRIVATE.sub("", text) for text in details[-2:])
