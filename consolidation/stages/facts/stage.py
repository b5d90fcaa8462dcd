"""Finding facts is the first step of the wiki stage."""

from consolidation.changes.model import Change
from consolidation.engines.protocol import Engine
from consolidation.night_context import NightContext


def find_facts(context: NightContext, engine: Engine) -> list[Change]:
    return []
