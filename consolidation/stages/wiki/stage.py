"""Placeholder until the wiki stage lands."""

from consolidation.changes.model import Change
from consolidation.engines.desk import Desk
from consolidation.engines.protocol import Engine


def wiki(desk: Desk, engine: Engine) -> list[Change]:
    return []
