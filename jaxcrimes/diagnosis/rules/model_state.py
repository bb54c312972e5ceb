"""Crime 26: the state of Flax, Optax or Equinox is not passed in, or is not kept."""

from __future__ import annotations

import ast
from collections.abc import Mapping

from jaxcrimes._jax_compat.messages import models, structures
from jaxcrimes.diagnosis import habits, linen_state, lost_state
from jaxcrimes.diagnosis.call_wording import (
    blame,
    call_that_gave,
    pointer,
    table_rule,
    unpacking,
)
from jaxcrimes.diagnosis.linen_state import job_of_call
from jaxcrimes.diagnosis.observers.training.copied_models import ChangedCopy
from jaxcrimes.diagnosis.observers.training.observer import FreshState, LostState
from jaxcrimes.diagnosis.rule import Evidence, Mistake, message_rule, rule
from jaxcrimes.diagnosis.wording import on_failing_line
from jaxcrimes.evidence.code.arguments import UserCall
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.models import Job, is_a, is_optimiser_state, job_of
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.evidence.errors.operands import operands
from jaxcrimes.source import UNKNOWN, defined_as

torch_model = habits.habit_rule("torch-model", "model-state")
linen_lacks_state = rule("linen-state", Failure, Evidence.VALUES)(linen_state.mistake_in)


def _names_for_pair(value: object, call: UserCall) -> str:
    """How to unpack a library's pair of a result and a state; "" if the value is no such pair."""
    job, mutable = job_of_call(call), call.argument("mutable")
    match value:
        case tuple([result, state]):
            is_update = is_optimiser_state(state) and not is_optimiser_state(result)
            has_variables = isinstance(state, Mapping)
            if is_a(state, "equinox", "State"):
                return "model, state" if is_a(result, "equinox", "Module") else "output, state"
        case _ if value is UNKNOWN:
            is_update = True
            has_variables = call.name == "init_with_output" or bool(mutable and mutable.value)
        case _:
            return ""
    if job is Job.UPDATE and is_update:
        return "updates, opt_state"
    names = {Job.APPLY: "output, new_variables", Job.INIT: "output, variables"}
    return names.get(job, "") if job and has_variables else ""


@rule("pair-not-unpacked", on=Failure, evidence=Evidence.CAUSE)
def pair_not_unpacked(failure: Failure) -> Mistake | None:
    node = failure.expression
    if not isinstance(failure.error, TypeError | ValueError | AttributeError) or failure.demand:
        return None
    suspects = [(each.value, each.expression) for each in operands(failure) if each.expression]
    for child in ast.iter_child_nodes(node) if isinstance(node, ast.expr) else ():
        if isinstance(child, ast.Call):
            suspects.append((UNKNOWN, failure.code(child)))
    for value, code in suspects:
        if not (value is UNKNOWN or type(value) is tuple) or _is_indexed(node, code):
            continue
        if (call := call_that_gave(code)) and (names := _names_for_pair(value, call)):
            use = "this line uses the pair" if call.expression == code else f"`{code.text}` is both"
            message = f"`{call.expression.text}` gives a result and a state, and {use}."
            fix = f"Unpack them, as in `{names} = ...`, and keep the state for the next call."
            used = pointer(failure.span, "the pair is used as one thing here")
            return blame(failure, call.span, message, fix, [used])
    return None


def _is_indexed(node: ast.AST | None, code: Expression) -> bool:
    parts = ast.walk(node) if node else ()
    return any(
        isinstance(part, ast.Subscript | ast.Starred)
        and part.value is code.node
        and isinstance(getattr(part, "slice", ast.Constant(0)), ast.Constant)
        for part in parts
    )


@rule("nothing-to-unpack", on=Failure, evidence=Evidence.VALUES)
def nothing_to_unpack(failure: Failure) -> Mistake | None:
    found = unpacking(failure)
    call = call_that_gave(found[1]) if found and len(found[0]) == 2 else None
    if call is None or job_of_call(call) is not Job.APPLY:
        return None
    if any(map(call.argument, ("mutable", "capture_intermediates"))):
        return None
    message = "Without `mutable`, `apply` returns only what the model does, and that is no pair."
    fix = 'To get the new statistics too, pass `mutable=["batch_stats"]`. Otherwise drop one name.'
    return blame(failure, call.span, message, fix)


@rule("optimiser-arguments", on=Failure, evidence=Evidence.VALUES)
def optimiser_arguments(failure: Failure) -> Mistake | None:
    call = failure.user_call if not failure.demand else None
    given = [a for a in call.arguments if a.position is not None] if call else []
    given = [each for each in given if each.parameter != "self"]
    if failure.says(models.NEEDS_PARAMS):
        first = ", ".join(each.expression.text for each in given[:2] if each.expression)
        return on_failing_line(
            failure,
            "A part of this optimiser, such as weight decay, reads the parameters and gets none.",
            f"Pass them third: `update({first or 'grads, opt_state'}, params)`.",
        )
    if call is None or job_of_call(call) is not Job.UPDATE:
        return None
    order = "Call it as `update(grads, opt_state, params)`."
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
        message = f"`{state.name}` is the state of another optimiser than the one called here."
        fix = "Make the state with this optimiser's own `init(params)`."
        return Mistake(failure.span, message, fix, state.whole.origins())
    return None


@rule("state-as-updates", on=Failure, evidence=Evidence.VALUES)
def state_as_updates(failure: Failure) -> Mistake | None:
    call = failure.user_call
    given = call.argument("updates") if call and job_of_call(call) is Job.STEP else None
    if given is None or given.expression is None or not is_optimiser_state(given.value):
        return None
    made = given.expression.made()
    blamed = made if job_of(made.node, made.scope) is Job.UPDATE else None
    message = f"`{given.name}` is the optimiser's state, and is applied as if it were the updates."
    fix = "`update` returns the updates first: `updates, opt_state = ...`."
    return blame(failure, blamed, message, fix)


@message_rule("dropout-without-rngs", models.NNX_DROPOUT)
def dropout_without_rngs(failure: Failure) -> Mistake:
    made = failure.code(failure.call.func).made() if failure.call else None
    blamed = made if made and made.scope.api_name(made.node) == "Dropout" else None
    message = "This dropout layer is made without keys, and runs in training mode."
    fix = "Make it with `nnx.Dropout(rate, rngs=rngs)`. To evaluate, call `model.eval()` first."
    return blame(failure, blamed, message, fix)


@message_rule("dropout-without-key", models.NEEDS_DROPOUT_KEY)
def dropout_without_key(failure: Failure) -> Mistake:
    """The key may be an optional parameter of the user's model, which a caller leaves out."""
    span = failure.span
    for call in failure.user_calls:
        span = call.span
        nones = [a.expression for a in call.arguments if a.value is None and a.expression]
        if not any(isinstance(each.node, ast.Name) for each in nones):
            break
    message = "A dropout layer runs in training mode, and this call gives it no key."
    fix = (
        "To train, pass a key down to it as `key=`. To evaluate, call the model that "
        "`eqx.nn.inference_mode(model)` returns."
    )
    return blame(failure, span, message, fix)


@rule("rngs-object", on=Failure, evidence=Evidence.VALUES)
def rngs_object(failure: Failure) -> Mistake | None:
    if getattr(failure.error, "name", None) not in ("params", "fork", "dropout"):
        return None
    call = failure.user_call if failure.library == "flax" else None
    given = call.argument("rngs") if call and isinstance(call.function, type) else None
    if given is None or given.expression is None or is_a(given.value, "flax", "Rngs"):
        return None
    # The call to change is the outermost of those that pass this value on.
    history = [each.node for each in given.expression.history()]
    codes = (a.expression for outer in failure.user_calls for a in outer.arguments)
    code = [each for each in codes if each and each.node in history][-1]
    message = f"An NNX layer draws from an `nnx.Rngs`, and `{code.text}` is none."
    seed = "0" if given.value is None else code.text
    return blame(failure, code, message, f"Pass `nnx.Rngs({seed})`.")


@rule("missing-state", on=Failure, evidence=Evidence.VALUES)
def missing_state(failure: Failure) -> Mistake | None:
    error, node = failure.error, failure.node
    owner = failure.scope.value_of(getattr(node, "value", None))
    called = failure.scope.value_of(failure.call.func) if failure.call else None
    attribute = getattr(node, "attr", "") if isinstance(error, AttributeError) else ""
    misuse = failure.read(structures.SIGNATURE)
    if is_a(owner, "flax.nnx", "Module") and attribute in ("init", "apply"):
        message = f"`{attribute}` is Linen's. An NNX module got its parameters when it was made."
        fix = "Call the module itself. `nnx.state(model)` gives its parameters."
    elif is_a(owner, "flax", "TrainState") and attribute == "batch_stats":
        message = "This `TrainState` has fields for the parameters and the optimiser only."
        fix = "Subclass it with a field `batch_stats: dict`, and fill that in `create`."
    elif defined_as(owner)[0] == "optax" and attribute in ("init", "update") and callable(owner):
        message = f"`optax.{owner.__name__}` makes an optimiser, and has not been called."
        fix = f"Call it with a learning rate first, as in `optax.{owner.__name__}(1e-3)`."
    elif misuse and failure.called == "apply_gradients" and failure.call and failure.call.args:
        message = "`apply_gradients` takes the gradients by keyword only."
        fix = f"Write `grads={ast.unparse(failure.call.args[0])}`, and keep the state it returns."
    elif misuse and misuse.missing == "state" and is_a(called, "equinox", "StatefulLayer"):
        message = "This Equinox layer has state, which goes in and comes out of every call."
        fix = "Write `x, state = layer(x, state)`, with a state from `eqx.nn.make_with_state`."
    elif failure.says(models.NNX_RNGS) and _makes_nnx_module(called):
        message = "An NNX module draws its parameters when it is made, and this one has no keys."
        fix = "Pass `rngs=`: the `nnx.Rngs` of the module around it, or `nnx.Rngs(0)`."
    else:
        return None
    return on_failing_line(failure, message, fix)


def _makes_nnx_module(called: object) -> bool:
    bases = called.__mro__ if isinstance(called, type) else ()
    return any(base.__module__.startswith("flax.nnx") for base in bases)


refused_state = table_rule(
    "refused-state",
    {
        models.EXTRA_ARGUMENTS: (
            "This optimiser needs more than gradients to take a step.",
            "Pass {names} to `update`, by keyword.",
        ),
        models.NO_MODE: (
            "This layer acts differently in training and evaluation, and is not told which it is.",
            "Pass `{names}=not train`, with a flag `train` that the model's `__call__` takes.",
        ),
        models.OLD_STATE: (
            "A layer has already replaced this state with a new one, which was not kept.",
            "Write `x, state = layer(x, state)` at every layer, and return the last state.",
        ),
        models.STATE_BY_HAND: (
            "This model's state was taken out of it when it was made.",
            "Keep both results of `model, state = eqx.nn.make_with_state(Model)(...)`.",
        ),
        models.NNX_STREAM: (
            "The `nnx.Rngs` in use has no stream `{name}`, and no default one to fall back on.",
            "Add `{name}=1` where it is made, or give it a default seed: `nnx.Rngs(0)`.",
        ),
        models.NNX_WRT: (
            "This optimiser is not told which of the model's variables it trains.",
            "Add `wrt=nnx.Param`.",
        ),
        models.NNX_UPDATE: (
            "An `nnx.Optimizer` holds its own state, and not the model.",
            "Pass the model along with it, and call `optimizer.update(model, grads)`.",
        ),
        models.NNX_REMAINDER: (
            "The model has variables that none of these filters match, and they would be lost.",
            "End the filters with `...`, and keep that part of the state too.",
        ),
        models.NNX_MERGE: (
            "This puts a model together from only a part of its state.",
            "Pass every part that `nnx.split` returned.",
        ),
    },
)


@rule("state-dropped", on=LostState)
def state_dropped(lost: LostState) -> Mistake | None:
    return lost_state.dropped(lost)


@rule("state-made-anew", on=FreshState)
def state_made_anew(fresh: FreshState) -> Mistake | None:
    return lost_state.made_anew(fresh)


@rule("nnx-under-jax-jit", on=ChangedCopy)
def nnx_under_jax_jit(change: ChangedCopy) -> Mistake | None:
    return lost_state.changed_copy(change)
