"""A model that answers the engine's real prompts from a script, by reading them as a model would.

    model = ScriptedModel(findings=[finding("port 5432", "it is 6543 now", "... port 6543.")])
    with ModelServer(model) as server: ...

An entry is used in each request that shows its claim or note, and the events that it quotes.
"""

import json
import re
from dataclasses import dataclass, field

import consolidation

_ITEM = re.compile(r'^([cen]\d+) (?:([\w().-]+) )?(".*")(?: \(.*\))?$', re.MULTILINE)


def items(prompt, letter):
    """Return the text of each claim (`c`), event (`e`) or note (`n`) of a prompt, by id."""
    return {name: json.loads(text) for name, _, text in _ITEM.findall(prompt) if name[0] == letter}


def kind(asked):
    """Name the kind of request: `learn`, `check`, `merge`, `facts` or `word`."""
    return asked.schema["title"].removesuffix("Answer").lower()


def finding(claim, quote, rewritten=None, verdict="outdated", **more):
    """Script a finding. `rewritten` is the new claim, "" to remove it, or None for no edit."""
    action = {None: "none", "": "remove"}.get(rewritten, "rewrite")
    given = {"verdict": verdict, "action": action, "rewritten": rewritten or "", "reason": "So."}
    return {"claim": claim, "quotes": [quote] if quote else []} | given | more


def addition(quote, text, kind="project", title="A finding"):
    return {"quotes": [quote], "type": kind, "title": title, "text": text, "reason": "Useful."}


@dataclass
class ScriptedModel:
    findings: list = field(default_factory=list)
    additions: list = field(default_factory=list)
    ties: list = field(default_factory=list)
    """Pairs of words of a note and words of an event."""
    facts: list = field(default_factory=list)
    """Words of a claim, then the subject, relation and value to give for it."""

    def __call__(self, asked):
        answer = {name: [] for name in asked.schema["properties"]}
        events = items(asked.prompt, "e")
        if kind(asked) == "learn":
            sessions = dict.fromkeys(re.findall(r"^Session (s\d+)", asked.prompt, re.MULTILINE))
            summary = f"It began with {next(iter(events.values()))[:30]}"
            answer["summaries"] = [{"session": name, "text": summary} for name in sessions]
            answer["new_notes"] = list(_quoting(self.additions, events))
            answer["ties"] = [
                {"note": name, "events": _holding(events, said)}
                for note, said in self.ties
                for name in _holding(items(asked.prompt, "n"), note)
            ]
        elif kind(asked) == "check":
            answer["findings"] = [
                entry | {"claim": name}
                for entry in _quoting(self.findings, events)
                for name in _holding(items(asked.prompt, "c"), entry["claim"])[:1]
            ]
        elif kind(asked) == "facts":
            answer["facts"] = [
                {"claim": name, "subject": subject, "relation": relation, "value": value}
                for words, subject, relation, value in self.facts
                for name in _holding(items(asked.prompt, "c"), words)
            ]
        return answer


def _holding(texts, words):
    return [name for name, text in texts.items() if words in text]


def _quoting(entries, events):
    for entry in entries:
        if all(_holding(events, quote) for quote in entry["quotes"]):
            quotes = [{"event": _holding(events, q)[-1], "text": q} for q in entry["quotes"]]
            yield entry | {"quotes": quotes}


def night(scope, server, focus=None, **options):
    """Run a night through the real SDK, applying every change unless `options` say otherwise."""
    usual = {"engine": "claude", "base_url": server.url, "apply": "all", "meaning": False}
    return consolidation.run(scope.with_options(**usual | options), focus)


def of_kind(report, *kinds):
    return [change for change in report.changes if change.kind in kinds]
