"""Reports on this installation. JAX is loaded in child processes only, since it may be broken."""

from jaxcrimes.doctor._report import Report, make_report

__all__ = ["Report", "make_report"]
