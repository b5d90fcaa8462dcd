"""Run a night on real projects, with the model's requests answered blind, by file exchange.

    python -m benchmarks.blind_projects DIR CASE...

Each CASE is a folder with a `dream.toml` of one scope. Requests and answers go through DIR as for
`blind.py`: rerun until none is left. Then CASE/result holds the run's JSON and its export, and the
night's cost is printed, at Claude's list prices and with no help from a cache. Nothing is applied.

With `--keep`, the night's store is kept for the next run, which is then a later night.
"""

import argparse
import json
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from benchmarks.blind import Exchange, write_requests
from consolidation.api import night
from consolidation.api.notes import export
from consolidation.config import load_config
from consolidation.focus import Focus
from consolidation.llm.providers import listed_price
from consolidation.llm.request import ModelCall, ModelReply
from consolidation.stages.pipeline import MERGE
from consolidation.text import shortening

THINKING = {"learn": 300, "judge": 1000}
"""Tokens that are added to each answer, since a model's thinking is paid for and not seen."""


class PricedExchange(Exchange):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.characters: Counter[str] = Counter()

    def send(self, call: ModelCall) -> ModelReply:
        reply = super().send(call)
        kind = call.answer.__name__.removesuffix("Answer").lower()
        self.characters["look-ups" if "\n# Look-ups\n" in call.prompt else kind] += len(call.text)
        if reply.fault:
            return reply
        answer = json.dumps(json.loads(reply.text), ensure_ascii=False, separators=(",", ":"))
        tokens = shortening.request_tokens(call.text), shortening.request_tokens(answer)
        usage = listed_price(call.model).usage(tokens[0], tokens[1] + THINKING[call.tier])
        return replace(reply, usage=usage)


def run(case: Path, folder: Path, keep: bool) -> dict[str, str]:
    """Return the requests that have no answer yet."""
    (scope,) = load_config(case / "dream.toml").scopes
    # Every session is read in one round, so that answers can be gathered at once.
    scope = scope.with_options(engine="claude", concurrency=64, apply="none")
    before, tonight = case / "state-before", case / "state"
    night.run(replace(scope, home=before), Focus(("ingest",)))
    estimate = night.run(replace(scope, home=before), Focus(dry_run=True)).estimate
    shutil.rmtree(tonight, ignore_errors=True)
    shutil.copytree(before, tonight)
    scope, exchange = replace(scope, home=tonight), PricedExchange(folder)
    with (
        patch("consolidation.llm.client.transport_for", lambda _: exchange),
        night.begin(scope, Focus()) as running,
    ):
        for stage in running.stages:
            running.run_stage(stage)
            if exchange.unanswered and stage is not MERGE:
                break
        report = running.finish()
    export(scope, case / "result", "json")
    (case / "result" / "run.json").write_text(json.dumps(report.as_json()), encoding="utf-8")
    sent = ", ".join(f"{kind} {count:,}" for kind, count in exchange.characters.items())
    print(f"{case.name}: {len(exchange.unanswered)} unanswered. Characters: {sent or 0}")
    print(f"  used {report.usage}\n  estimated {estimate}\n  {report.claims}")
    if keep and not exchange.unanswered:
        shutil.rmtree(before)
        shutil.copytree(tonight, before)
    return exchange.unanswered


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("cases", nargs="+", type=Path, metavar="CASE")
    parser.add_argument("--keep", action="store_true")
    args = parser.parse_args()
    for case in map(Path.resolve, args.cases):
        write_requests(args.folder / case.name, run(case, args.folder / case.name, args.keep))


if __name__ == "__main__":
    main()
