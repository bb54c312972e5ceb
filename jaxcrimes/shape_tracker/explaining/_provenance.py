"""Follow a value, and one of its axes, back through the steps that made it."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from jaxcrimes.shape_tracker.recording import Shape, Step, Value, is_key, written_name
from jaxcrimes.source import Origin

# One step of a value's past, and the result of that step through which the value came.
Link = tuple[Step, Value]
_MOST_LINES = 8
_MOST_LINKS = 4096


@dataclass
class Lineage:
    """The past of one value.

    `path` follows the axis back, newest first, and `setter` is its end if that step gave the
    axis its size. `others` are the remaining ancestors, nearest first. `end` is the value, and
    its axis, at which the record stops.
    """

    subject: str
    shape: Shape
    axis: int | None
    quality: str = "shape"
    path: list[Link] = field(default_factory=list)
    setter: Link | None = None
    others: list[Link] = field(default_factory=list)
    # The steps on the path that moved the axis nearer to the last, by dropping later ones.
    movers: list[Link] = field(default_factory=list)
    end: tuple[Value, int | None] | None = None

    @property
    def reshapers(self) -> list[Link]:
        """The steps on the path that changed the shape, but left the axis its size."""
        return [link for link in self.path if link is not self.setter and not keeps_shape(link)]

    def setter_origins(self) -> list[Origin]:
        if self.setter is None:
            return []
        if self.axis is None:
            return [describe(self.setter, f"gives {self.subject} its {self.quality}")]
        size = self.shape[self.axis]
        return [describe(self.setter, f"sets axis {self.axis} of {self.subject} to {size}")]

    def describe_all(self, links: Iterable[Link]) -> list[Origin]:
        # A loop repeats its few lines many times over, and describing a step reads the source.
        distinct = {(id(step.code), step.offset): (step, v) for step, v in reversed(list(links))}
        newest_first = sorted(distinct.values(), key=lambda link: -link[0].number)
        return [describe(link, f"leads to {self.subject}") for link in newest_first[:64]]

    def origins(self) -> tuple[Origin, ...]:
        chain = [self.reshapers, deeper_setters(self), self.path, self.others]
        found = self.setter_origins() + [o for links in chain for o in self.describe_all(links)]
        return one_per_line(found)[:_MOST_LINES]


def one_per_line(origins: Iterable[Origin]) -> tuple[Origin, ...]:
    first: dict[tuple[str, int], Origin] = {}
    for origin in origins:
        first.setdefault((origin.file, origin.line), origin)
    return tuple(first.values())


def keeps_shape(link: Link) -> bool:
    step, value = link
    return any(parent.shape == value.shape for parent in _data_parents(step))


def describe(link: Link, role: str) -> Origin:
    step, value = link
    span = step.span
    inputs = [parent.shape for parent in step.inputs if not _is_key(parent)]
    if keeps_shape(link):
        same_type = any(parent.aval.dtype == value.aval.dtype for parent in step.parents)
        action = f"keeps shape {value.shape}" + ("" if same_type else f", as {value.aval.dtype}")
    elif 0 < len(inputs) <= 3:
        action = f"turns {' and '.join(map(str, inputs))} into {value.shape}"
    else:
        action = f"makes shape {value.shape}"
    name = written_name(step.node) or step.primitive
    return Origin(span.file, span.line, f"{role}: `{name}` {action}")


def trace_back(
    value: Value | None,
    axis: int | None,
    subject: str,
    unfinished: Collection[Step] = (),
    by_dtype: bool = False,
) -> Lineage:
    """The lineage of a value. `unfinished` steps are passed through without being listed.

    With `by_dtype` the path follows the dtype, and not the shape or an axis.
    """
    if value is None:
        return Lineage(subject, (), None)
    lineage = _follow(value, axis, subject, unfinished, by_dtype)
    hidden = {step for step, _ in lineage.path}.union(unfinished)
    past = ((ancestor.step, ancestor) for ancestor in _past(value) if not _is_key(ancestor))
    lineage.others = [(step, made) for step, made in past if step and step not in hidden]
    return lineage


def _follow(
    value: Value, axis: int | None, subject: str, unfinished: Collection[Step], by_dtype: bool
) -> Lineage:
    lineage = Lineage(subject, value.shape, axis, "dtype" if by_dtype else "shape")
    arguments: dict[Value, Value] = {}
    for _ in range(_MOST_LINKS):
        lineage.end = value, axis
        link = None if value.step is None or value.step in unfinished else (value.step, value)
        lineage.path += [link] if link else []
        twin = _into_call(value, arguments)
        if twin is not None and value.step is None:
            twin = arguments.pop(twin, twin)
        source = _across_boundary(value, twin, axis) if twin else None
        if source is None:
            source = _same_dtype(value) if by_dtype else _within_step(value, axis)
            if source is None:
                lineage.setter = link
                break
            lineage.movers += [link] if link and _moves(value, axis, *source) else []
        value, axis = source
    return lineage


def deeper_setters(lineage: Lineage, depth: int = 3) -> list[Link]:
    """A size that a step worked out is wrong if a size that it was worked out from is."""
    found: list[Link] = []
    generation = [lineage.setter] if lineage.setter else []
    for _ in range(depth):
        parents = [parent for step, _ in generation[:4] for parent in _data_parents(step)[:1]]
        axes = [(parent, axis) for parent in parents for axis in range(len(parent.shape))]
        setters = (_follow(parent, axis, "", (), False).setter for parent, axis in axes)
        generation = [link for link in setters if link is not None and is_worked_out(link)]
        found += generation
    return found


def is_worked_out(link: Link) -> bool:
    """False for a step that makes an array of a shape that was typed in."""
    return any(parent.shape and not _is_key(parent) for parent in link[0].inputs)


def _moves(value: Value, axis: int | None, parent: Value, parent_axis: int | None) -> bool:
    if axis is None or parent_axis is None:
        return False
    return len(value.shape) - axis < len(parent.shape) - parent_axis


def _is_key(value: Value) -> bool:
    return is_key(value.shape, value.aval.dtype)


def _data_parents(step: Step) -> list[Value]:
    return [parent for parent in step.parents if parent.step is not step and not _is_key(parent)]


def _past(value: Value) -> Iterator[Value]:
    """A value's ancestors, itself included, nearest first."""
    seen = {id(value)}
    queue = deque([value])
    while queue and len(seen) < _MOST_LINKS:
        yield (current := queue.popleft())
        for parent in [current.twin, *(current.step.parents if current.step else ())]:
            if parent is not None and id(parent) not in seen:
                seen.add(id(parent))
                queue.append(parent)


def _into_call(value: Value, arguments: dict[Value, Value]) -> Value | None:
    """A value's twin. JAX traces a jitted function once, so a later call borrows that body, and
    `arguments` learns which of its inputs stands for each of the first call's.
    """
    step = value.step
    first = step.traced_call(step.traced_calls) if step else None
    if step is None or first is None or value not in step.outputs:
        return value.twin
    arguments.update(zip(first.inputs, step.inputs, strict=True))
    return first.outputs[step.outputs.index(value)].twin or value.twin


def _across_boundary(
    value: Value, twin: Value, axis: int | None
) -> tuple[Value, int | None] | None:
    """The same axis on the other side of a transformation, which may add or remove one."""
    here, there = value.shape, twin.shape
    if axis is None or here == there:
        return twin, axis
    longer, shorter = (here, there) if len(here) > len(there) else (there, here)
    mapped = next((i for i in range(len(longer)) if longer[:i] + longer[i + 1 :] == shorter), None)
    if mapped is None:
        return None
    if longer is there:
        return twin, axis + (axis >= mapped)
    if axis != mapped:
        return twin, axis - (axis > mapped)
    # The mapped axis itself: its size is that of an argument that was mapped over.
    for inner in _past(twin):
        outer = inner.twin if inner.step is None else None
        if outer is not None and len(outer.shape) > len(inner.shape) and here[axis] in outer.shape:
            return outer, outer.shape.index(here[axis])
    return None


def _same_dtype(value: Value) -> tuple[Value, None] | None:
    parents = _data_parents(value.step) if value.step else []
    return next(((p, None) for p in parents if p.aval.dtype == value.aval.dtype), None)


def _within_step(value: Value, axis: int | None) -> tuple[Value, int | None] | None:
    """The input, and its axis, from which a step's result took this axis."""
    if (step := value.step) is None:
        return None
    shape, parents = value.shape, _data_parents(step)
    if axis is None:
        return next(((parent, None) for parent in parents if parent.shape == shape), None)
    kind = step.events[-1].lstrip("_")
    is_product = kind in ("matmul", "dot", "dot_general") and len(parents) == 2
    if is_product and axis == len(shape) - 1 and parents[1].shape[1:][-1:] == shape[axis:]:
        return parents[1], len(parents[1].shape) - 1
    for parent in sorted(parents, key=lambda parent: parent.shape != shape):
        from_end = axis + len(parent.shape) - len(shape)
        if kind == "reshape":
            if parent.shape[: axis + 1] == shape[: axis + 1]:
                return parent, axis
            if from_end >= 0 and parent.shape[from_end:] == shape[axis:]:
                return parent, from_end
            continue
        for position in (from_end, axis):
            if 0 <= position < len(parent.shape) and parent.shape[position] == shape[axis]:
                return parent, position
    return None
