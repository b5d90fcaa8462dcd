"""dream's own line format, for home-made agents and the `Recorder`. The manual describes it."""

from consolidation.transcripts.batch import hash64
from consolidation.transcripts.events import Source
from consolidation.transcripts.formats.messages import ROLES, read_message, time_of
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.values import Record, lower, microseconds, output_of, string, text_of

NAME = "lines"

_ROLES = ROLES | {"external": Source.EXTERNAL, "injected": Source.INJECTED}


def recognises(entry: Record) -> bool:
    own_keys = ("text", "session", "session_id")
    return lower(entry.get("role")) in _ROLES and not entry.keys().isdisjoint(own_keys)


def read(entry: Record, log: EventLog) -> None:
    source, at = _ROLES.get(lower(entry.get("role"))), log.at
    if source is None:
        raise ValueError("its role is not user, assistant, tool, system or external")
    if entry.keys().isdisjoint(("text", "content", "tool", "tool_calls")):
        raise ValueError("it has no text")
    session = string(entry.get("session") or entry.get("session_id"))
    if (session or log.name) != at.session:
        at.session, at.cwd, at.branch = session or log.name, "", ""
    at.cwd = string(entry.get("cwd")) or at.cwd
    at.branch = string(entry.get("branch")) or at.branch
    log.set_time(time_of(entry))
    if source is Source.USER:
        log.set_sender(string(entry.get("sender")))
    name, text = string(entry.get("id")), entry.get("text", entry.get("content"))
    if not (stamp := microseconds(time_of(entry))) and not name:
        # With no time and no id, a line is known by all that its session said before it.
        stamp = at.state[at.session] = hash64(f"{at.state.get(at.session)} {text}")
    log.keys.identity, log.keys.unique = f"{name} {stamp}", bool(name)
    log.keys.owner = session or ("" if at.time else log.name)
    if source is Source.TOOL and "tool_call_id" not in entry:
        tool = string(entry.get("tool"))
        at.calls.pop("", None)
        if entry.get("input") is not None:
            log.call("", tool, entry["input"])
        # With nothing else to go by, the writer's choice of `tool` over `external` decides.
        declared = None if tool or at.calls.get("") else Source.TOOL
        failed = entry.get("error") is True
        log.result("", output_of(text), error=failed, tool=tool, source=declared)
    elif source in (Source.EXTERNAL, Source.INJECTED):
        log.message(source, text_of(text))
    else:
        read_message(entry | {"content": text}, log)
