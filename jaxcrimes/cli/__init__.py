"""The `jaxcrimes` command. Each subcommand has a module, which parses, calls and displays."""

from jaxcrimes.cli._main import main

__all__ = ["main"]
