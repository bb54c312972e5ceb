"""Crime 26: the state of Flax, Optax or Equinox is not passed in, or is not kept."""

from __future__ import annotations

import ast
from collections.abc import Mapping

from jaxcrimes._jax_compat.messages import models, shape_details
from jaxcrimes.diagnosis import habits, linen_state, lost_state
from jaxcrimes.diagnosis.linen_state import job_of_call
from jaxcrimes.diagnosis.observers.training.copied_models import ChangedCopy
from jaxcrimes.diagnosis.observers.training.observer import FreshState, LostState
from jaxcrimes.diagnosis.refusals import OF_MODELS
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.diagnosis.wording import failing_line, on_failing_line
from jaxcrimes.evidence.code.arguments import Argument, UserCall
from jaxcrimes.evidence.code.expressions import Expression, frames_of
from jaxcrimes.evidence.code.models import Job, is_a, is_optimiser_state, job_of
from jaxcrimes.evidence.code.scope import quote
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.evidence.errors.operands import operands
from jaxcrimes.source import UNKNOWN, defined_as


@rule("torch-model", on=Failure, rank=0)
def torch_model(failure: Failure) -> Mistake | None:
    return habits.mistake_of(failure, "model-state")


@rule("linen-state", on=Failure, rank=0)
def linen_lacks_state(failure: Failure) -> Mistake | None:
    judges = (
        linen_state.missing_stream,
        linen_state.immutable_collection,
        linen_state.misplaced_variables,
        linen_state.no_variables,
        linen_state.unbound_module,
        linen_state.outside_setup,
        linen_state.own_init,
    )
    return next(filter(None, (judge(failure) for judge in judges)), None)


def _names_for_pair(value: object, made: Expression) -> str:
    """How to unpack a library's pair of a result and a state; "" if the value is no such pair."""
    if not isinstance(made.node, ast.Call):
        return ""
    if value is not UNKNOWN and not (type(value) is tuple and len(value) == 2):
        return ""
    call, state = UserCall.at(made), UNKNOWN if value is UNKNOWN else value[1]  # type: ignore[index]
    job, mutable = job_of_call(call), call.argument("mutable")
    if job is Job.UPDATE:
        return "updates, opt_state"
    if job is Job.APPLY and (isinstance(state, Mapping) or (mutable and mutable.value)):
        return "output, new_variables"
    if job is Job.INIT and call.name == "init_with_output":
        return "output, variables"
    if is_a(state, "equinox", "State"):
        return "model, state" if is_a(value[0], "equinox", "Module") else "output, state"  # type: ignore[index]
    return ""


@rule("pair-not-unpacked", on=Failure, rank=0)
def pair_not_unpacked(failure: Failure) -> Mistake | None:
    if not isinstance(failure.error, TypeError | ValueError | AttributeError) or failure.demand:
        return None
    frames, node = frames_of(failure.error), failure.expression
    suspects = [(each.value, each.expression) for each in operands(failure) if each.expression]
    for child in ast.iter_child_nodes(node) if node else ():
        if isinstance(child, ast.Call) and isinstance(node, ast.expr):
            suspects.append((UNKNOWN, Expression(child, failure.span.file, frames)))
    for value, code in suspects:
        if not (value is UNKNOWN or type(value) is tuple) or _is_indexed(node, code):
            continue
        made = code.made()
        statement = statement_path(made.span)[-1:]
        is_unpacked = any(
            isinstance(t, ast.Tuple) for s in statement for t in getattr(s, "targets", ())
        )
        if not is_unpacked and (names := _names_for_pair(value, made)):
            use = "this line uses the pair" if made.node is code.node else f"`{code.text}` is both"
            return Mistake(
                made.span,
                f"{quote(made.node.func)} returns a result and a state, and {use}.",  # type: ignore[attr-defined]
                f"Unpack them, as in `{names} = ...`, and keep the state for the next call.",
                failing_line(failure, made.span.line, "the pair is used as one thing here"),
            )
    return None


def _is_indexed(node: ast.AST | None, code: Expression) -> bool:
    parts = ast.walk(node) if node else ()
    return any(
        isinstance(part, ast.Subscript | ast.Starred)
        and part.value is code.node
        and isinstance(getattr(part, "slice", ast.Constant(0)), ast.Constant)
        for part in parts
    )


@rule("nothing-to-unpack", on=Failure, rank=0)
def nothing_to_unpack(failure: Failure) -> Mistake | None:
    match failure.statement:
        case ast.Assign([ast.Tuple([_, _])], ast.Call(keywords=keywords) as call):
            is_apply = job_of(call, failure.scope) is Job.APPLY and failure.call is None
        case _:
            return None
    if (
        not is_apply
        or not failure.says(shape_details.UNPACKING)
        or ("got 1" in failure.text and not keywords)
    ):
        return None
    if any(each.arg in ("mutable", "capture_intermediates", None) for each in keywords):
        return None
    return on_failing_line(
        failure,
        "Without `mutable`, `apply` returns only what the model does, and that is no pair.",
        'To get the new statistics too, pass `mutable=["batch_stats"]`. Otherwise drop one name.',
        at=call,
    )


def _positional(call: UserCall) -> list[Argument]:
    return [a for a in call.arguments if a.position is not None and a.parameter != "self"]


@rule("optimiser-arguments", on=Failure, rank=0)
def optimiser_arguments(failure: Failure) -> Mistake | None:
    call = UserCall.of(failure) if not failure.demand else None
    if failure.says(models.NEEDS_PARAMS):
        first = (
            ", ".join(ast.unparse(each) for each in failure.call.args[:2]) if failure.call else ""
        )
        return on_failing_line(
            failure,
            "A part of this optimiser, such as weight decay, reads the parameters and gets none.",
            f"Pass them third: `update({first or 'grads, opt_state'}, params)`.",
        )
    if call is None or job_of_call(call) is not Job.UPDATE:
        return None
    order = "Call it as `update(grads, opt_state, params)`."
    given = _positional(call)
    state = call.argument("state") or next(iter(given[1:2]), None)
    if state is None:
        message = "An Optax optimiser keeps no state of its own, and this call passes none."
        return Mistake(failure.span, message, f"{order} The first state is from `init(params)`.")
    if state.value is UNKNOWN:
        return None
    if not is_optimiser_state(state.value):
        message = f"`update` takes the optimiser's state second, and `{state.name}` is none."
        if found := next((a for a in given if is_optimiser_state(a.value)), None):
            return Mistake(failure.span, f"{message} `{found.name}` is.", order)
        if isinstance(state.value, tuple):  # A chain of the user's own transformations has such.
            return None
        fix = "Pass what the optimiser's `init(params)`, or its last `update`, returned."
        return Mistake(failure.span, message, fix, state.whole.origins())
    is_foreign = isinstance(failure.error, AttributeError) and is_a(failure.error.obj, "optax")
    if is_foreign or failure.says(models.WRONG_OPTIMISER_STATE):
        return Mistake(
            failure.span,
            f"`{state.name}` is the state of another optimiser than the one that is called here.",
            "Make the state with this optimiser's own `init(params)`.",
            state.whole.origins(),
        )
    return None


@rule("state-as-updates", on=Failure, rank=0)
def state_as_updates(failure: Failure) -> Mistake | None:
    call = UserCall.of(failure)
    given = call.argument("updates") if call and job_of_call(call) is Job.STEP else None
    if given is None or given.expression is None or not is_optimiser_state(given.value):
        return None
    made = given.expression.made()
    span = made.span if job_of(made.node, made.scope) is Job.UPDATE else failure.span
    return Mistake(
        span,
        f"`{given.name}` is the optimiser's state, and is applied as if it were the updates.",
        "`update` returns the updates first: `updates, opt_state = ...`.",
        failing_line(failure, span.line, "it is applied here"),
    )


@rule("dropout-without-rngs", on=Failure, rank=0)
def dropout_without_rngs(failure: Failure) -> Mistake | None:
    if not failure.says(models.NNX_DROPOUT):
        return None
    call = UserCall.of(failure)
    made = call.expression.beside(failure.call.func).made() if call and failure.call else None
    span = made.span if made and made.scope.api_name(made.node) == "Dropout" else failure.span
    return Mistake(
        span,
        "This dropout layer is made without keys, and runs in training mode.",
        "Make it with `nnx.Dropout(rate, rngs=rngs)`. To evaluate, call `model.eval()` first.",
        failing_line(failure, span.line, "it runs here"),
    )


@rule("dropout-without-key", on=Failure, rank=0)
def dropout_without_key(failure: Failure) -> Mistake | None:
    """The key may be an optional parameter of the user's model, which a caller leaves out."""
    if not failure.says(models.NEEDS_DROPOUT_KEY):
        return None
    span = failure.span
    for call in UserCall.all_of(failure):
        span = call.span
        nones = [a.expression for a in call.arguments if a.value is None and a.expression]
        if not any(isinstance(each.node, ast.Name) for each in nones):
            break
    return Mistake(
        span,
        "A dropout layer runs in training mode, and this call gives it no key.",
        "To train, pass a key down to it as `key=`. To evaluate, call the model that "
        "`eqx.nn.inference_mode(model)` returns.",
        failing_line(failure, span.line, "the layer runs here"),
    )


@rule("rngs-object", on=Failure, rank=0)
def rngs_object(failure: Failure) -> Mistake | None:
    call = UserCall.of(failure) if isinstance(failure.error, AttributeError) else None
    given = call.argument("rngs") if call and failure.library == "flax" else None
    if call is None or given is None or not isinstance(call.function, type):
        return None
    if is_a(given.value, "flax", "Rngs") or failure.error.name not in ("params", "fork", "dropout"):  # type: ignore[attr-defined]
        return None
    value = given.value
    for outer in UserCall.all_of(failure):
        if not (passed := [each for each in outer.arguments if each.value is value]):
            break
        call, given = outer, passed[0]
    if given.expression is None:
        return None
    code = given.expression.text
    return Mistake(
        call.span,
        f"An NNX layer draws from an `nnx.Rngs`, and `{code}` is none.",
        f"Pass `nnx.Rngs({'0' if given.value is None else code})`.",
        failing_line(failure, call.span.line, "the layer is made here"),
    )


@rule("missing-state", on=Failure, rank=0)
def missing_state(failure: Failure) -> Mistake | None:
    error, node = failure.error, failure.node
    owner = failure.scope.value_of(getattr(node, "value", None))
    called = failure.scope.value_of(failure.call.func) if failure.call else None
    attribute = getattr(node, "attr", "") if isinstance(error, AttributeError) else ""
    is_misused = isinstance(error, TypeError) and "argument" in failure.text
    if is_a(owner, "flax.nnx", "Module") and attribute in ("init", "apply"):
        message = f"`{attribute}` is Linen's. An NNX module got its parameters when it was made."
        fix = "Call the module itself. `nnx.state(model)` gives its parameters."
    elif is_a(owner, "flax", "TrainState") and attribute == "batch_stats":
        message = "This `TrainState` has fields for the parameters and the optimiser only."
        fix = "Subclass it with a field `batch_stats: dict`, and fill that in `create`."
    elif defined_as(owner)[0] == "optax" and attribute in ("init", "update") and callable(owner):
        message = f"{quote(node.value)} makes an optimiser, and has not been called."  # type: ignore[union-attr]
        fix = f"Call it with a learning rate first, as in `optax.{owner.__name__}(1e-3)`."
    elif is_misused and failure.called == "apply_gradients" and failure.call and failure.call.args:
        message = "`apply_gradients` takes the gradients by keyword only."
        fix = f"Write `grads={ast.unparse(failure.call.args[0])}`, and keep the state it returns."
    elif is_misused and is_a(called, "equinox", "StatefulLayer") and "'state'" in failure.text:
        message = "This Equinox layer has state, which goes in and comes out of every call."
        fix = "Write `x, state = layer(x, state)`, with a state from `eqx.nn.make_with_state`."
    elif is_misused and failure.says(models.NNX_RNGS) and _makes_nnx_module(called):
        message = "An NNX module draws its parameters when it is made, and this one has no keys."
        fix = "Pass `rngs=`: the `nnx.Rngs` of the module around it, or `nnx.Rngs(0)`."
    else:
        return None
    return on_failing_line(failure, message, fix)


def _makes_nnx_module(called: object) -> bool:
    bases = called.__mro__ if isinstance(called, type) else ()
    return any(base.__module__.startswith("flax.nnx") for base in bases)


@rule("refused-state", on=Failure, rank=0)
def refused_state(failure: Failure) -> Mistake | None:
    for message, what, fix in OF_MODELS:
        if said := message.search(failure.text):
            names = said.groups()
            return on_failing_line(failure, what.format(*names), fix.format(*names))
    return None


@rule("state-dropped", on=LostState)
def state_dropped(lost: LostState) -> Mistake | None:
    return lost_state.dropped(lost)


@rule("state-made-anew", on=FreshState)
def state_made_anew(fresh: FreshState) -> Mistake | None:
    return lost_state.made_anew(fresh)


@rule("nnx-under-jax-jit", on=ChangedCopy)
def nnx_under_jax_jit(change: ChangedCopy) -> Mistake | None:
    return lost_state.changed_copy(change)
