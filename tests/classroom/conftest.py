import pytest

from jaxcrimes.authoring import start_pack


@pytest.fixture
def pack(tmp_path):
    return start_pack(tmp_path / "pack").folder
