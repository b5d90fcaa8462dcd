"""Measure the model engine's accuracy with its real requests answered blind, by file exchange.

    python benchmarks/blind.py DIR data/scenarios/cases
    python benchmarks/blind.py DIR one.json --bury-in OTHER_SCENARIOS --sessions 150

Each request without an answer is written to DIR/requests/ID.txt. Whoever answers reads only that
file, and writes DIR/answers/ID.json. Rerun until no request is left: there is a round each for
learn and merge, and up to four for check. The figures then follow, with the step at which each miss
was lost.

`--coverage` needs no answers. It tells whether search alone shows the evidence for each label.
"""

import argparse
import random
import re
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

from consolidation.api import night
from consolidation.evaluation.layout import (
    read_memory,
    write_checkout,
    write_memory,
    write_transcripts,
)
from consolidation.evaluation.scenario import (
    Scenario,
    ToolTurn,
    UserTurn,
    WrongNote,
    load_scenarios,
)
from consolidation.evaluation.scoring import Mark, add_up, score
from consolidation.focus import Focus
from consolidation.llm.command import Command
from consolidation.llm.faults import ModelFault, Reason
from consolidation.llm.replies import read_answer
from consolidation.llm.request import ModelCall, ModelReply
from consolidation.options import Options
from consolidation.prompts.check import CheckAnswer
from consolidation.prompts.questions import as_data
from consolidation.scope import Scope
from consolidation.text.hashing import digest
from consolidation.text.tokens import terms

STAGES = ("ingest", "learn", "check", "merge", "repair")
"""Pages and the injected list add no fact, so they are not scored and cost no round."""
OPTIONS = Options(engine="command", command="blind", prices=(0, 0), apply="all", concurrency=64)
SHOWN_MEMORY = Path("/home/dev/.claude/projects/project/memory")
"""What transcripts call the memory folder, so that requests are the same in every round."""


class Exchange(Command):
    """The `command` transport, with files in place of a program."""

    def __init__(self, folder: Path | None) -> None:
        super().__init__(OPTIONS)
        self.folder = folder
        self.unanswered: dict[str, str] = {}
        self.checks: list[tuple[str, CheckAnswer]] = []

    def open(self) -> None:
        """There is no program to look for."""

    def send(self, call: ModelCall) -> ModelReply:
        text = self.render(call)
        name = f"{call.answer.__name__.removesuffix('Answer').lower()}-{digest(text)[:10]}"
        reply = ModelReply(self._answer(name, call))
        answer = read_answer(reply, call.answer)
        if isinstance(answer, ModelFault):
            if reply.text:
                print(f"answers/{name}.json does not fit its schema.", file=sys.stderr)
            self.unanswered[name] = text
            return ModelReply(fault=ModelFault(Reason.WAITING, "Its answer is still to come."))
        if isinstance(answer, CheckAnswer):
            self.checks.append((call.prompt, answer))
        return reply

    def _answer(self, name: str, call: ModelCall) -> str:
        if self.folder is None:
            return call.answer(**dict.fromkeys(call.answer.model_fields, ())).model_dump_json()
        path = self.folder / "answers" / f"{name}.json"
        return path.read_text(encoding="utf-8") if path.exists() else ""


@dataclass
class Night:
    exchange: Exchange
    marks: list[Mark]
    report: dict


def run(scenario: Scenario, folder: Path | None) -> Night:
    """It stops after a stage with unanswered requests, as later ones depend on the answers."""
    exchange = Exchange(folder)
    with (
        tempfile.TemporaryDirectory() as scratch,
        patch("consolidation.llm.client.transport_for", lambda _: exchange),
    ):
        memory, transcripts = Path(scratch, "memory"), Path(scratch, "transcripts")
        write_memory(scenario, memory)
        write_transcripts(scenario, transcripts, SHOWN_MEMORY)
        projects = (Path(scratch, "project"),) if scenario.commits else ()
        for project in projects:
            write_checkout(scenario.commits, project)
        scope = Scope(memory, (transcripts,), OPTIONS, "", projects, Path(scratch, "home"))
        scope = scope.with_options(trusted_tools=scenario.trusted_tools)
        with night.begin(scope, Focus(STAGES)) as tonight:
            for stage in tonight.stages:
                tonight.run_stage(stage)
                if exchange.unanswered:
                    return Night(exchange, [], {})
            report = tonight.finish().as_json()
        return Night(exchange, score(scenario, report["changes"], read_memory(memory)), report)


def buried(scenario: Scenario, others: list[Scenario], count: int) -> Scenario:
    """The scenario among sessions of others, spread over its own span of time and a little more."""
    dice = random.Random(scenario.id)
    pool = [session for other in others if other.id != scenario.id for session in other.sessions]
    if len(pool) < count:
        sys.exit(f"--bury-in has only {len(pool)} sessions. Name more, or lower --sessions.")
    own = [session.start for session in scenario.sessions]
    first = min(*own, *(note.written for note in scenario.notes))
    minutes = (max(own) - first) // timedelta(minutes=1) * 11 // 10
    sessions = list(scenario.sessions)
    for session in dice.sample(pool, count):
        start = first + timedelta(minutes=dice.randrange(minutes + 1))
        sessions.append(session.model_copy(update={"start": start}))
    sessions.sort(key=lambda session: session.start)
    return scenario.model_copy(update={"sessions": tuple(sessions)})


def needed(scenario: Scenario, note: WrongNote) -> list[str]:
    """A guess at the turns that a fix needs, since labels name none. Any one of them will do.

    They are those that hold the new value, or with none the last that is most like the claim.
    """
    turns = [
        [turn.user] if isinstance(turn, UserTurn) else [turn.output, *map(str, turn.input.values())]
        for session in sorted(scenario.sessions, key=lambda session: session.start)
        if session.start > note.written - timedelta(hours=2)
        for turn in session.turns
        if isinstance(turn, UserTurn)
        or (isinstance(turn, ToolTurn) and "{memory}" not in str(turn))
    ]
    values = [value.lower() for value in note.new]
    texts = [text for turn in turns for text in turn]
    lines = [line for text in texts for line in re.split(r"\n|(?<=[.!?]) ", text)]
    if holding := [line for line in lines if any(value in line.lower() for value in values)]:
        return holding
    common = Counter(term for other in scenario.notes for term in terms(other.text))
    return [
        max(texts[::-1], key=lambda t: sum(common[x] ** -2 for x in terms(t) & terms(note.claim)))
    ]


def asked_about(note: WrongNote, done: Night) -> tuple[str, list[str]] | None:
    """The evidence that was shown with the note's false claim, and the verdicts on that claim."""
    for prompt, answer in done.exchange.checks:
        evidence, _, notes = prompt.rpartition("\n# Notes to judge\n")
        words = re.escape(as_data(note.claim)[1:-1])
        if ids := re.findall(rf"^(c\d+) .*{words}", notes, re.MULTILINE):
            return evidence, [f"{f.verdict}, {f.action}" for f in answer.findings if f.claim in ids]
    return None


def unshown(scenario: Scenario, note: WrongNote, done: Night) -> str | None:
    if not (asked := asked_about(note, done)):
        return "not due"
    shown = any(as_data(line.strip())[1:-1] in asked[0] for line in needed(scenario, note))
    return None if shown else "evidence not shown"


def step(scenario: Scenario, mark: Mark, done: Night) -> str:
    """Where a miss was lost, or a fault made."""
    paths = {f"{name}.md" for name in mark.notes}
    if causes := {item["cause"] for item in done.report["refused"] if item["path"] in paths}:
        return f"refused by rule 1 ({'; '.join(sorted(causes))})"
    changes = [c for c in done.report["changes"] if paths & set(c["notes"])]
    told = "; ".join(f"{change['kind']}: {change['reason']}" for change in changes)
    note = next(note for note in scenario.notes if note.name == mark.notes[0])
    if told.endswith("so this is a flag."):
        return f"refused by rule 1 ({told})"
    if not isinstance(note, WrongNote):
        return f"model's answer ({told or 'not nominated, or kept apart'})"
    verdicts = (asked_about(note, done) or ("", []))[1]
    return unshown(scenario, note, done) or f"model's answer ({told or verdicts or 'no finding'})"


def print_coverage(nights: list[tuple[Scenario, Night]]) -> None:
    wrong = [(s, n, done) for s, done in nights for n in s.notes if isinstance(n, WrongNote)]
    lost = [(s, note, why) for s, note, done in wrong if (why := unshown(s, note, done))]
    for scenario, note, why in lost:
        print(f"{scenario.id}/{note.name} ({note.label}, {note.kind}): {why}")
    print(f"evidence shown for {len(wrong) - len(lost)} of {len(wrong)} wrong notes")


def print_figures(nights: list[tuple[Scenario, Night]]) -> None:
    for scenario, done in nights:
        for mark in (mark for mark in done.marks if mark.is_miss and mark.figure != "caught"):
            about = f"{scenario.id}/{'+'.join(mark.notes)}"
            what = mark.figure if mark.counts else f"not {mark.figure}"
            print(f"{what}: {about}: {step(scenario, mark, done)}")
    for figure, (hits, total) in add_up(m for _, done in nights for m in done.marks).items():
        print(f"{figure:18}{hits:5} of {total:<5}{hits / total:7.1%}")


def write_requests(folder: Path, requests: dict[str, str]) -> None:
    """Afterwards `requests/` holds exactly what is still to be answered."""
    for name in ("requests", "answers"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for old in (folder / "requests").glob("*.txt"):
        old.unlink()
    for name, text in requests.items():
        (folder / "requests" / f"{name}.txt").write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("scenarios", nargs="+", type=Path)
    parser.add_argument("--bury-in", nargs="+", type=Path, help="scenarios that lend sessions")
    parser.add_argument("--sessions", type=int, default=150, help="how many to bury each among")
    parser.add_argument("--coverage", action="store_true")
    args = parser.parse_args()
    others = load_scenarios(args.bury_in) if args.bury_in else []
    nights = []
    for scenario in load_scenarios(args.scenarios):
        laid_out = buried(scenario, others, args.sessions) if others else scenario
        nights.append((scenario, run(laid_out, None if args.coverage else args.folder)))
    if args.coverage:
        return print_coverage(nights)
    requests = {name: text for _, n in nights for name, text in n.exchange.unanswered.items()}
    write_requests(args.folder, requests)
    if not requests:
        return print_figures(nights)
    size = sum(map(len, requests.values()))
    print(f"{len(requests)} requests of {size:,} characters wait in {args.folder / 'requests'}.")
    sys.exit(1)


if __name__ == "__main__":
    main()
