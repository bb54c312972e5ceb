import os
import sys

if __name__ == "__main__":
    # As under the `jaxcrimes` command, a click.py in the current folder must not be taken for ours.
    # `pathlib` cannot be imported yet, for the same reason.
    if not sys.flags.safe_path and sys.path[0] != os.path.dirname(os.path.dirname(__file__)):  # noqa: PTH120
        sys.path[0] = os.path.dirname(sys.executable)  # noqa: PTH120

    from jaxcrimes.cli import main

    main(prog_name="jaxcrimes")
