# ! raises FrozenInstanceError
import dataclasses


@dataclasses.dataclass(frozen=True)
class Settings:
    name: str


Settings("a").name = "b"
