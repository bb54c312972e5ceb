"""`pytest --jaxcrimes`. pytest loads this on every run, so it imports nothing until asked."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--jaxcrimes", action="store_true", help="name the JAX crime behind each failing test"
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("jaxcrimes"):
        from jaxcrimes.integrations._pytest_diagnosis import DiagnosisHooks

        config.pluginmanager.register(DiagnosisHooks())
