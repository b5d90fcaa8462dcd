"""Placeholder until the repair stage lands."""

from consolidation.changes.model import Change
from consolidation.engines.desk import Desk
from consolidation.engines.protocol import Engine


def repair(desk: Desk, engine: Engine) -> list[Change]:
    return []
