"""The `dream` command.

`app.py` has the list of commands and the flags that they share, and `output.py` writes to the
terminal. Every module here is imported at the start and adds its own commands. A command imports
the API only when it runs, so that `dream --help` is quick.
"""

import atexit
import gc
import importlib
import os
import pkgutil
import sys

from consolidation.cli.app import app
from consolidation.cli.output import complain
from consolidation.errors import DreamError

atexit.register(gc.freeze)  # Collecting every module at exit costs a command 0.2 s.

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")


def main(arguments: list[str] | None = None) -> None:
    """Run one command, and turn each expected failure into a message and an exit status."""
    try:
        app(arguments, prog_name="dream")
    except DreamError as error:
        complain(str(error))
        sys.exit(error.exit_status)
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        complain(f"{place}{error.strerror or error}. Mend that and run the command again.")
        sys.exit(1)
