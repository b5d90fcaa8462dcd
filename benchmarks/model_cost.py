"""Count the calls and characters of a first night with a model, on one scenario.

    python benchmarks/model_cost.py SCENARIO.json

No model is needed. A stand-in on loopback answers at length, since answers cause further requests:
it sums up every session, ties each turn to the notes that it shares rare words with, and makes a
note of each turn in which the user states a taste.
"""

import argparse
import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from consolidation.api import night
from consolidation.evaluation.layout import write_memory, write_transcripts
from consolidation.evaluation.scenario import ToolTurn, load_scenarios
from consolidation.options import Options
from consolidation.scope import Scope
from consolidation.text.tokens import terms

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.model_server import Asked, ModelServer

MOST_CALLS, MOST_CHARACTERS = 0.25, 2.0
TASTE = re.compile(r"\bI(?: really| also| actually)? (?:like|love|enjoy|prefer|dislike|hate)\b")


def stand_in(asked: Asked) -> dict:
    answer: dict[str, list] = {field: [] for field in asked.schema["properties"]}
    if "ties" not in answer:
        return answer
    notes = {n: terms(t) for n, t in re.findall(r'^(n\d+) (".*")$', asked.prompt, re.M)}
    common = Counter(term for own in notes.values() for term in own)
    turns = {e: json.loads(t) for e, t in re.findall(r'^(e\d+) user (".*")$', asked.prompt, re.M)}
    for session in dict.fromkeys(re.findall(r"^Session (s\d+)", asked.prompt, re.M)):
        answer["summaries"].append({"session": session, "text": "The user talked. " * 8})
    for note, own in notes.items():
        rare = {term for term in own if common[term] == 1 and term.isalpha()}
        if events := [event for event, text in turns.items() if rare and rare <= terms(text)]:
            answer["ties"].append({"note": note, "events": events})
    answer["new_notes"] = [
        {
            "quotes": [{"event": event, "text": text}],
            "type": "user",
            "title": " ".join(text.split()[-4:]),
            "text": text,
            "reason": "The user states a taste.",
        }
        for event, text in turns.items()
        if TASTE.search(text)
    ]
    return answer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", type=Path)
    parser.add_argument("--apply", default="all", choices=("none", "all"))
    args = parser.parse_args()
    (scenario,) = load_scenarios([args.scenario])
    with tempfile.TemporaryDirectory() as scratch, ModelServer(stand_in) as server:
        memory, transcripts = Path(scratch, "memory"), Path(scratch, "transcripts")
        write_memory(scenario, memory)
        write_transcripts(scenario, transcripts, memory)
        options = Options(
            engine="openai", base_url=server.url, context_tokens=64_000, apply=args.apply
        )
        report = night.run(Scope(memory, (transcripts,), options, home=Path(scratch, "home")))
    said = sum(
        len(turn.output + json.dumps(turn.input))
        if isinstance(turn, ToolTurn)
        else sum(map(len, turn.model_dump().values()))
        for session in scenario.sessions
        for turn in session.turns
    )
    calls, sent = Counter(), Counter()
    for asked in server.requests:  # Its system text holds the answer's schema too.
        calls[asked.schema["title"]] += 1
        sent[asked.schema["title"]] += len(asked.system + asked.prompt)
    for kind in calls:
        print(f"{kind:12}{calls[kind]:4} calls{sent[kind]:10,} characters")
    each, ratio = calls.total() / len(scenario.sessions), sent.total() / said
    added = sum(change.kind == "add" for change in report.changes)
    print(f"{len(scenario.sessions)} sessions of {said:,} characters gave {added} new notes")
    print(f"{each:.3f} calls a session (at most {MOST_CALLS})")
    print(f"{ratio:.2f} times the transcripts' characters (at most {MOST_CHARACTERS})")
    sys.exit(report.unfinished or each > MOST_CALLS or ratio > MOST_CHARACTERS)


if __name__ == "__main__":
    main()
