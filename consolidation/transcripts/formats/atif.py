"""Harbor's Agent Trajectory Interchange Format."""

import re

from consolidation.transcripts.blocks import read_observation
from consolidation.transcripts.events import Source
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.values import (
    Record,
    lower,
    output_of,
    record,
    records,
    string,
    text_of,
)

NAME = "atif"

_TASK = re.compile(r"\nTask Description:\n(.*?)\n+Current terminal state:", re.DOTALL)


def recognises(entry: Record) -> bool:
    return lower(entry.get("schema_version")).startswith("atif")


def read(entry: Record, log: EventLog) -> None:
    session = string(entry.get("session_id"))
    log.begin(session, anonymous=not session)
    log.keys.owner, asked, handing_off = session, False, False
    for step in records(entry.get("steps")):
        source, text = lower(step.get("source")), text_of(step.get("message"))
        log.set_time(step.get("timestamp"))
        copied = step.get("is_copied_context")
        if source == "user" and not (handing_off or (copied and asked)):
            _task(text, log)
            asked = True
        else:
            log.message(Source.ASSISTANT if source == "agent" else Source.INJECTED, text)
        results = records(record(step.get("observation")).get("results"))
        if source == "agent":
            _actions(records(step.get("tool_calls")), results, log)
            handing_off = handing_off and not results
        else:
            log.message(Source.INJECTED, text_of([result.get("content") for result in results]))
            # After a compaction, a model writes the `user` steps, until the next tool result.
            handing_off = handing_off or "context_management" in record(step.get("extra"))
    log.unknown += not log.count and bool(entry.get("steps"))


def _task(text: str, log: EventLog) -> None:
    """Add the user's task. Any template that the harness put around it is `injected`."""
    if task := _TASK.search(text):
        log.message(Source.INJECTED, text[: task.start(1)])
        log.message(Source.USER, task[1])
        log.message(Source.INJECTED, text[task.end(1) :])
    else:
        log.message(Source.USER, text)


def _actions(calls: list[Record], results: list[Record], log: EventLog) -> None:
    ids = [string(call.get("tool_call_id")) for call in calls]
    for call_id, call in zip(ids, calls, strict=True):
        log.call(call_id, string(call.get("function_name")), call.get("arguments"))
    for result in results:
        text = output_of(result.get("content"))
        if not calls:
            read_observation(text, log)
            continue
        # One screen may answer several calls. It is no more trusted than the least of them.
        doubtful = [call_id for call_id in ids if log.source_of(call_id) is not Source.TOOL]
        call_id = string(result.get("source_call_id")) or (doubtful or ids)[-1]
        delegated = Source.ASSISTANT if result.get("subagent_trajectory_ref") else None
        log.result(call_id, text, source=delegated)
