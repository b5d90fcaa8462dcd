from collections.abc import Sequence

from consolidation.api.agent.recording import Recording
from consolidation.scope import Scope
from consolidation.transcripts.turns import Turn


def save_turns(scope: Scope, session: str, turns: Sequence[Turn]) -> None:
    messages = [{"role": turn.role, "content": turn.content} for turn in turns]
    Recording().save(scope.recording(session), session, messages, str)
