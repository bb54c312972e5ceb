"""A job for a forked child: the real command line, without the second that importing JAX takes."""

from jaxcrimes.cli import main


def run(report, words):
    try:
        main(words, prog_name="jaxcrimes")
    except SystemExit as end:
        return end.code
