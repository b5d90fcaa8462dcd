"""What commit 356b6a0 stored.

`version-9.tar.xz` is from the demo's coding project: one night, then its wiki and the staging
rewrite were applied, its new note rejected, and `late-fee-cap.md` pinned. The deployments are those
that its `dream serve` registered, as Prefect's API gave them back.
"""

import json
import tarfile
from pathlib import Path

from consolidation.config import load_config

RELEASES = Path(__file__).with_name("releases")
APPLIED, REJECTED, PENDING = "312fd491", "afbc2a8d", ["d39d7146", "4b20895e", "3ae4da27"]


def unpack_scope(folder):
    """Put its `dream.toml`, notes, transcripts and `state` in the folder, and return the scope."""
    with tarfile.open(RELEASES / "version-9.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    (scope,) = load_config(folder / "dream.toml").scopes
    (state,) = scope.state.parent.iterdir()
    state.rename(scope.state)  # Its name is a hash of the memory's path.
    return scope


def deployments():
    return json.loads((RELEASES / "deployments-356b6a0.json").read_text())
