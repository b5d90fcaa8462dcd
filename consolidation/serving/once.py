"""The child process that runs the nightly flow once, and prints how each scope ended as JSON."""

import json
import os
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from typing import cast

from consolidation.serving.children import CLEAN_UP_SECONDS, end_with_parent
from consolidation.serving.local import await_server


def main(folder: str) -> None:
    end_with_parent(CLEAN_UP_SECONDS)
    from consolidation.flows.nightly import nightly
    from consolidation.orchestration.outcome import NightFailed
    from consolidation.orchestration.summary import Summary

    await_server()
    os.chdir(folder)  # Only now: Prefect has read its settings, and `--command` may be relative.
    with redirect_stdout(sys.stderr):
        try:
            summary = cast(Summary, nightly())  # Prefect returns the final state's data.
        except NightFailed as failed:
            summary = failed.summary
    print(json.dumps(asdict(summary)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
