"""Placeholder until the promote stage lands."""

from consolidation.changes.model import Change
from consolidation.engines.desk import Desk
from consolidation.engines.protocol import Engine


def promote(desk: Desk, engine: Engine) -> list[Change]:
    return []
