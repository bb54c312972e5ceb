from flax import struct


@struct.dataclass
class State:
    step: int


state = State(0)
state.step += 1  # ! frozen-object: replace
