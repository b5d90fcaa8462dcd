"""The arms of `dream eval --questions` on LoCoMo and on Memora.

    python benchmarks/questions.py locomo locomo10.json --only conv-41 conv-42 conv-43
    python benchmarks/questions.py memora USER.json ... [--blind DIR [--grade]]

Neither data set is part of this project. LoCoMo is by Maharana et al.
(github.com/snap-research/locomo, CC BY-NC 4.0). Each turn is a user's message after its speaker's
name, and the questions are those of categories 1 to 4. If the file has the data set's observations,
they are the notes, and one counts as the evidence turn that it cites.

Memora's users (github.com/geniesinc/Memora, Apache-2.0) are given as scenario files. A template
makes one question for each kind of note. Its evidence is the values of the true notes. Its stale
facts are the wrong notes, each also worded as the turns that it was written from.

Nights are offline. With `--blind`, a model's requests are exchanged through files, as in blind.py.
`--write DIR` only saves the sets, as files for `dream eval --questions`.
"""

import argparse
import json
import re
import sys
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from unittest.mock import patch

from blind import OPTIONS, Exchange, write_requests

from consolidation.api.evaluate import BUDGET, compare_on
from consolidation.evaluation.arms import ARMS, arm_figures
from consolidation.evaluation.scenario import (
    QuestionSet,
    Scenario,
    UserTurn,
    WrongNote,
    load_scenarios,
)
from consolidation.options import Options

TEMPLATES = {
    r"Open task on the user's to-do list: (.+)\.": "Which tasks are open on my to-do list?",
    r"The user has (?P<kind>watched|read|visited|listened to) (.+)\.": "What have I {kind}?",
    r"The user (?:dis)?likes this (?P<kind>[\w ]+): (.+)\.": "Which {kind} do I like or dislike?",
    r"The user (?:dis)?likes the (?P<kind>book topic|travel region|\w+) (.+)\.": (
        "Which {kind}s do I like or dislike?"
    ),
}


def turn_ids(cited: object) -> list[str]:
    return [f"D{int(a)}:{int(b)}" for a, b in re.findall(r"D:?(\d+):(\d+)", str(cited))]


def locomo(sample: dict[str, Any], *, with_notes: bool) -> QuestionSet:
    talk, sessions, notes, wordings = sample["conversation"], [], [], {}
    observations = sample.get("observation", {}) if with_notes else {}
    for name in (key for key in talk if re.fullmatch(r"session_\d+", key)):
        when = talk[f"{name}_date_time"]
        start = datetime.strptime(when, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for turn in talk[name]:
            text = f"{turn['speaker']}: {turn['text']} {turn.get('blip_caption', '')}"
            wordings[turn["dia_id"]] = [" ".join(text.split())]
        turns = [{"user": wordings[turn["dia_id"]][0]} for turn in talk[name]]
        sessions.append({"start": start, "turns": turns})
        for facts in observations.get(f"{name}_observation", {}).values():
            for text, *cited in facts:
                note = {"name": f"n{len(notes)}", "type": "user", "text": text}
                notes.append(note | {"written": start.replace(hour=23, minute=59)})
                for turn in set(turn_ids(cited)) & wordings.keys():
                    wordings[turn].append(text)
    questions = [
        {"question": qa["question"], "answer": str(qa["answer"]), "evidence": evidence}
        for qa in sample["qa"]
        if qa["category"] <= 4
        and (evidence := [wordings[t] for t in {*turn_ids(qa["evidence"])} if t in wordings])
    ]
    return QuestionSet(id=sample["sample_id"], notes=notes, sessions=sessions, questions=questions)


def source_turns(scenario: Scenario, note: WrongNote, value: str) -> list[str]:
    """The user's turns that name the value, in the session that the note was written from."""
    session = max((s for s in scenario.sessions if s.start <= note.written), key=lambda s: s.start)
    turns = (turn.user for turn in session.turns if isinstance(turn, UserTurn))
    return [turn for turn in turns if value.lower() in turn.lower()]


def memora(scenario: Scenario) -> QuestionSet:
    true, stale = defaultdict(dict), defaultdict(list)
    for note in scenario.notes:
        match, template = next(
            (match, template)
            for pattern, template in TEMPLATES.items()
            if (match := re.fullmatch(pattern, note.text))
        )
        question, value = template.format(**match.groupdict()), match.groups()[-1]
        if isinstance(note, WrongNote):
            stale[question].append([note.claim, *source_turns(scenario, note, value)])
        else:
            true[question][value] = note.text
    questions = [
        {
            "question": question,
            "answer": " ".join(true[question].values()) or None,
            "evidence": list(true[question]),
            "stale": stale[question],
        }
        for question in sorted({*true, *stale})
    ]
    return QuestionSet(
        id=scenario.id, notes=scenario.notes, sessions=scenario.sessions, questions=questions
    )


def read_sets(args: argparse.Namespace) -> list[QuestionSet]:
    if args.data == "memora":
        return [memora(scenario) for scenario in load_scenarios(args.files)]
    samples = [sample for file in args.files for sample in json.loads(file.read_bytes())]
    chosen = (sample for sample in samples if not args.only or sample["sample_id"] in args.only)
    return [locomo(sample, with_notes=not args.no_notes) for sample in chosen]


def print_figures(title: str, shown: list) -> None:
    print(f"{title}: {len(shown) // len(ARMS)} questions")
    for name, arm in arm_figures(shown).items():
        line = f"  {ARMS[name]:20}{arm.tokens:6} tokens, evidence {arm.evidence:6.1%}"
        line += f", stale {arm.stale} of {arm.stale_of}" * bool(arm.stale_of)
        print(line + f", right {arm.right} of {arm.graded}" * bool(arm.graded))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", choices=["locomo", "memora"])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--only", nargs="+", help="the ids of LoCoMo conversations")
    parser.add_argument("--no-notes", action="store_true", help="leave out LoCoMo's observations")
    parser.add_argument("--keywords-only", action="store_true", help="do without embeddings")
    parser.add_argument("--budget", type=int, default=BUDGET)
    parser.add_argument("--blind", type=Path, metavar="DIR")
    parser.add_argument("--grade", action="store_true", help="with --blind, also grade answers")
    parser.add_argument("--write", type=Path, metavar="DIR")
    args = parser.parse_args()
    options = OPTIONS if args.blind else Options(apply="all")
    options = options.model_copy(update={"meaning": not args.keywords_only})
    shown, requests = [], {}
    for asked in read_sets(args):
        if args.write:
            args.write.mkdir(parents=True, exist_ok=True)
            (args.write / f"{asked.id}.json").write_text(asked.model_dump_json(), "utf-8")
            continue
        if not args.grade:
            ungraded = tuple(q.model_copy(update={"answer": None}) for q in asked.questions)
            asked = asked.model_copy(update={"questions": ungraded})
        exchange = Exchange(args.blind)
        with patch("consolidation.llm.client.transport_for", return_value=exchange):
            outcome = compare_on(asked, options, args.budget)
        # A later stage's requests depend on the answers that an earlier one is waiting for.
        stage = next(iter(exchange.unanswered), "").partition("-")[0]
        requests |= {n: text for n, text in exchange.unanswered.items() if n.startswith(stage)}
        if outcome.unfinished and not stage:
            sys.exit(f"{asked.id} did not finish: {outcome.problems}")
        if outcome.shown:
            print_figures(asked.id, list(outcome.shown))
        shown += outcome.shown
    if args.blind:
        write_requests(args.blind, requests)
    if requests:
        sys.exit(f"{len(requests)} requests wait in {args.blind / 'requests'}.")
    if shown:
        print_figures("all", shown)


if __name__ == "__main__":
    main()
