"""A model that asks for look-ups from a script, and then quotes what they show.

model = LookingModel(Step("is V7", [grep("VERSION")], ["VERSION = 9"], "It is V9."))

A quote that starts with `=` cites the outcome of the row that holds the rest of it.
"""

import json
import re
from dataclasses import dataclass, field

from tests.support.scripted_model import ScriptedModel, finding, items, kind

_ROW = re.compile(r"^([lr]\d+) (.*(?:\n .*)*)", re.MULTILINE)


def grep(pattern, path=""):
    return {"tool": "grep", "pattern": pattern, "path": path}


def read(path, start=1, end=80):
    return {"tool": "read", "path": path, "start": start, "end": end}


@dataclass
class Step:
    claim: str
    lookups: list = field(default_factory=list)
    quotes: list = field(default_factory=list)
    rewritten: str | None = None
    verdict: str = "outdated"


class LookingModel:
    def __init__(self, *steps):
        self.steps = steps

    def __call__(self, asked):
        if kind(asked) != "check":
            return ScriptedModel()(asked)
        answer = {"findings": [], "lookups": []}
        for step in self.steps:
            for name, text in items(asked.prompt, "c").items():
                if step.claim not in text:
                    continue
                if step.lookups and "\n# Look-ups\n" not in asked.prompt:
                    answer["lookups"] += [lookup | {"claims": [name]} for lookup in step.lookups]
                elif all(quotes := [_cited(asked.prompt, quote) for quote in step.quotes]):
                    said = finding(name, None, step.rewritten, step.verdict, quotes=quotes)
                    answer["findings"].append(said)
        return answer


def _cited(prompt, quote):
    shown = json.dumps(quote.removeprefix("="), ensure_ascii=False)[1:-1]
    for name, row in reversed(_ROW.findall(prompt)):
        if shown in row:
            return {"event": name, "text": "" if quote[0] == "=" else quote}
    return None
