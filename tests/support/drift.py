"""A project whose facts drift from night to night, and a model that often gets them wrong."""

import json
import random
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import consolidation
from tests.support.files import assistant, user, write_note, write_session
from tests.support.model_server import Fail, ModelServer, Say

SERVICES = """billing search mailer ledger gateway scheduler thumbnail invoice
    catalogue checkout shipping reviews""".split()  # noqa: SIM905
SETTLED = {
    "approvals": "Pull requests need two approvals.",
    "releases": "Releases are cut on Thursdays with `make release`.",
    "backups": "Backups are kept for 35 days in `vault-b`.",
    "pager": "Never page anyone for a failed nightly export.",
    "fonts": "The brand font is Public Sans.",
    "flags": "Feature flags live in `config/flags.toml`.",
}
BUDGET = 300
_LINE = re.compile(r'^(\w+) (?:([a-z]+) )?("(?:[^"\\]|\\.)*")', re.MULTILINE)
_PORT = re.compile(r"(?:The|the) (\w+) service\D*(\d{4})")


@dataclass(frozen=True)
class Morning:
    """How the folder stands after a night."""

    stale: int
    stale_without: int
    """If no night had run."""
    notes: int
    tokens: int
    lost: list[str]
    false: list[str]
    """Noted ports that never held, or that a newer one had replaced in the notes before."""


class Project:
    def __init__(self, scope, seed):
        self.scope, self.random = scope, random.Random(seed)
        self.ports = {name: [8000 + number] for number, name in enumerate(SERVICES)}
        self.reached = dict.fromkeys(SERVICES, 0)
        for name, (port,) in self.ports.items():
            text = f"The {name} service listens on port {port}. It logs to `/var/log/{name}.log`."
            write_note(scope, f"{name}-port", text)
        for name, text in SETTLED.items():
            write_note(scope, name, text)

    def day(self, number):
        """One session: often a real change, and always something that only looks like one."""
        chance, start = self.random, datetime(2026, 3, 2, 9, tzinfo=UTC) + timedelta(days=number)
        moved, doubted, confirmed = chance.sample(SERVICES, 3)
        turns = [user(f"The {confirmed} service listens on port {self.ports[confirmed][-1]}.")]
        if chance.random() < 0.3:
            held = self.ports[moved]
            held.append(held[-2] if len(held) > 1 and chance.random() < 0.3 else 9000 + number)
            turns.append(user(f"The {moved} service now listens on port {held[-1]}."))
        turns.append(assistant(f"I guess the {doubted} service is on port {7000 + number}."))
        write_session(self.scope, f"day-{number}", *turns, start=start.isoformat())
        if number % 20 == 10:  # The agent notes something that it had noted before.
            again = list(SETTLED.values())[number // 20 % len(SETTLED)]
            write_note(self.scope, f"again-{number}", again, written=start.isoformat())

    def morning(self):
        notes = consolidation.notes(self.scope)
        text, noted, false = "\n".join(note.text for note in notes), {}, []
        for name, port in _PORT.findall(text):
            noted.setdefault(name, set()).add(int(port))
        for name, ports in noted.items():
            since = self.ports[name][self.reached[name] :]
            false += [f"{name} {port}" for port in ports if port not in since]
            self.reached[name] += min((since.index(p) for p in ports if p in since), default=0)
        facts = [*SETTLED.values(), *(f"`/var/log/{name}.log`" for name in SERVICES)]
        return Morning(
            stale=sum(noted.get(name) != {held[-1]} for name, held in self.ports.items()),
            stale_without=sum(held[0] != held[-1] for held in self.ports.values()),
            notes=len(notes),
            tokens=consolidation.injected(self.scope, ranked=False).tokens,
            lost=[f for f in facts if f not in text] + sorted(set(SERVICES) - noted.keys()),
            false=false,
        )


class NoisyModel:
    """It finds four changes in five. It also invents, retires, reverts, merges and fails."""

    def __init__(self, seed):
        self.seed = seed

    def __call__(self, asked):
        chance = random.Random(f"{self.seed} {asked.prompt}")
        if chance.random() < 0.05:
            return chance.choice([Fail(400), Say("Sure!"), Say('{"findings": [', "max_tokens")])
        lines = [(id_, who, json.loads(text)) for id_, who, text in _LINE.findall(asked.prompt)]
        events = [line for line in lines if line[1] in ("user", "assistant")]
        named = [(id_, text) for id_, who, text in lines if not who]
        answer = getattr(self, asked.schema["title"].removesuffix("Answer").lower())
        return answer(chance, asked.prompt, events, named)

    def learn(self, chance, prompt, events, notes):
        ties = [
            {"note": id_, "events": [event]}
            for event, _, said in events
            for id_, text in notes
            if f"{_PORT.search(said)[1]} service" in text
        ]
        event, _, said = chance.choice(events)
        again = said.replace("listens on", "uses").replace("The", "Remember that the")
        text = chance.choice([said, again, "Always deploy on Fridays."])
        note = {"type": "project", "title": "A port", "text": text, "reason": "It matters."}
        added = [note | {"quotes": [{"event": event, "text": said}]}]
        return {"summaries": [], "ties": ties, "new_notes": added if chance.random() < 0.3 else []}

    def check(self, chance, prompt, events, claims):
        findings = []
        for id_, claim in ((id_, text) for id_, text in claims if re.fullmatch(r"c\d+", id_)):
            port = _PORT.search(claim)
            about = [e for e in events if port and f" {port[1]} service" in e[2]]
            said = [event for event in about if event[1] == "user"]
            if events and chance.random() < 0.2:
                cited = chance.choice(about or events)
                other = _PORT.search(cited[2])[2]
                wrong = [claim.replace(port[2], n) for n in (other, "1234")] if port else []
                findings.append(_finding(id_, cited, chance.choice([*wrong, "", "[...]"])))
            elif said:
                right = claim.replace(port[2], _PORT.search(said[-1][2])[2])
                findings.append(_finding(id_, said[-1], None if right == claim else right))
        return {"findings": findings}

    def merge(self, chance, prompt, events, named):
        pairs = re.findall(r'^Pair (\w+)\na .*, body (".*")$', prompt, re.MULTILINE)
        keep = {"keep": "a", "reason": "They look alike."}
        return {"decisions": [keep | {"pair": id_, "body": json.loads(a)} for id_, a in pairs]}

    def facts(self, chance, prompt, events, claims):
        ports = [(id_, port) for id_, text in claims if (port := _PORT.search(text))]
        stated = [(id_, f"{port[1]} service", f"port {port[2]}") for id_, port in ports]
        return {
            "facts": [
                {"claim": id_, "subject": subject, "relation": "listens on", "value": value}
                for id_, subject, value in stated
            ]
        }

    def word(self, chance, prompt, events, named):
        tasks = re.findall(r"^Task (\w+)", prompt, re.MULTILINE)
        return {"wordings": [{"task": id_, "text": "Use port 1234"} for id_ in tasks]}


def _finding(claim, event, rewritten):
    action = "none" if rewritten is None else "rewrite" if rewritten else "remove"
    return {
        "claim": claim,
        "quotes": [{"event": event[0], "text": event[2]}],
        "reason": "The session says so.",
        "verdict": "supported" if rewritten is None else "outdated",
        "action": action,
        "rewritten": rewritten or "",
    }


def live(scope, nights, seed=0):
    """Run so many nights that apply everything unreviewed, and yield each morning."""
    project = Project(scope, seed)
    with ModelServer(NoisyModel(seed)) as server:
        options = {"engine": "openai", "base_url": server.url, "context_tokens": 100_000}
        scope = scope.with_options(apply="all", budget=BUDGET, meaning=False, **options)
        for number in range(nights):
            project.day(number)
            consolidation.run(scope)
            yield project.morning()
