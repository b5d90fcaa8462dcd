from collections.abc import Sequence

from consolidation.api.agent.recording import Recording
from consolidation.scope import Scope
from consolidation.transcripts.recording.turns import ChatTurn


def save_turns(scope: Scope, session: str, turns: Sequence[ChatTurn]) -> None:
    messages = [{"role": turn.role, "content": turn.content} for turn in turns]
    Recording().save(scope.recording(session), session, messages, str)
