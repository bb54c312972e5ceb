"""Reading Python source and frames: decoding, places, syntax, bindings and values. No JAX."""

from jaxcrimes.source._bindings import (
    Binding,
    bindings_in,
    bindings_of,
    bound_names,
    outer_names,
    sole_value,
)
from jaxcrimes.source._decoding import decode
from jaxcrimes.source._evaluation import UNKNOWN, defined_as, evaluate, variables_of
from jaxcrimes.source._frames import (
    calling_user_frame,
    frame_span,
    is_user_file,
    package_of,
    peek_locals,
    span_at,
    traceback_frames,
    treat_as_user_code,
    user_frames,
)
from jaxcrimes.source._places import Excerpt, Origin, Span, carets, source_line
from jaxcrimes.source._syntax import (
    Function,
    enclosing_nodes,
    enclosing_scopes,
    function_syntax,
    own_nodes,
    returned_expression,
    syntax_tree,
    text_of,
)

__all__ = [
    "UNKNOWN",
    "Binding",
    "Excerpt",
    "Function",
    "Origin",
    "Span",
    "bindings_in",
    "bindings_of",
    "bound_names",
    "calling_user_frame",
    "carets",
    "decode",
    "defined_as",
    "enclosing_nodes",
    "enclosing_scopes",
    "evaluate",
    "frame_span",
    "function_syntax",
    "is_user_file",
    "outer_names",
    "own_nodes",
    "package_of",
    "peek_locals",
    "returned_expression",
    "sole_value",
    "source_line",
    "span_at",
    "syntax_tree",
    "text_of",
    "traceback_frames",
    "treat_as_user_code",
    "user_frames",
    "variables_of",
]
