"""Harbor's Agent Trajectory Interchange Format."""

import re

from consolidation.transcripts.blocks import read_observation
from consolidation.transcripts.events import Source
from consolidation.transcripts.log import Log
from consolidation.transcripts.values import (
    Record,
    output_of,
    record,
    records,
    string,
    text_of,
    word,
)

NAME = "atif"

_TASK = re.compile(r"\nTask Description:\n(.*?)\n+Current terminal state:", re.DOTALL)


def claims(entry: Record) -> bool:
    return word(entry.get("schema_version")).startswith("atif")


def read(entry: Record, log: Log) -> None:
    session = string(entry.get("session_id"))
    log.begin(session, anonymous=not session)
    log.owner, asked, handing_off = session, False, False
    for step in records(entry.get("steps")):
        source, text = word(step.get("source")), text_of(step.get("message"))
        log.date(step.get("timestamp"))
        copied = step.get("is_copied_context")
        if source == "user" and not (handing_off or (copied and asked)):
            _task(text, log)
            asked = True
        else:
            log.say(Source.ASSISTANT if source == "agent" else Source.INJECTED, text)
        results = records(record(step.get("observation")).get("results"))
        if source == "agent":
            _actions(records(step.get("tool_calls")), results, log)
            handing_off = handing_off and not results
        else:
            log.say(Source.INJECTED, text_of([result.get("content") for result in results]))
            # After a compaction, models write the user's steps until the work goes on.
            handing_off = handing_off or "context_management" in record(step.get("extra"))
    log.unknown += not log.mark and bool(entry.get("steps"))


def _task(text: str, log: Log) -> None:
    """Where the harness wraps the task in a template, only the task is the user's."""
    if task := _TASK.search(text):
        log.say(Source.INJECTED, text[: task.start(1)])
        log.user(task[1])
        log.say(Source.INJECTED, text[task.end(1) :])
    else:
        log.user(text)


def _actions(calls: list[Record], results: list[Record], log: Log) -> None:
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
