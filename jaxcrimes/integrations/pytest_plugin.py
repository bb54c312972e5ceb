"""`pytest --jaxcrimes`. pytest loads this on every run, so it imports nothing until asked."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--jaxcrimes", action="store_true", help="name the JAX crime behind each failing test"
    )
    parser.addoption(
        "--jaxcrimes-deep",
        action="store_true",
        help="as --jaxcrimes, and also look for the mistakes that raise nothing, in every test",
    )


def pytest_configure(config: pytest.Config) -> None:
    deep = config.getoption("jaxcrimes_deep")
    if deep or config.getoption("jaxcrimes"):
        from jaxcrimes.integrations._pytest_diagnosis import DiagnosisHooks
        from jaxcrimes.integrations._pytest_summary import SummaryHooks

        config.pluginmanager.register(DiagnosisHooks(deep))
        config.pluginmanager.register(SummaryHooks())
