"""The work of a night that is not quiet: run each stage, apply what is allowed, and report."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from consolidation.api.report import ClaimCounts, Report
from consolidation.changes import log, proposals, writer
from consolidation.changes.model import CORRECTIONS, Change, Kind, Status
from consolidation.engines.offline.engine import OfflineEngine
from consolidation.engines.protocol import Engine
from consolidation.errors import DreamError
from consolidation.focus import Focus
from consolidation.llm.providers import provider_for
from consolidation.night_context import NightContext
from consolidation.scope import Scope
from consolidation.stages import policy
from consolidation.stages.check.dating import record_claims
from consolidation.stages.check.stage import check
from consolidation.stages.decisions import deciding
from consolidation.stages.facts.stage import find_facts
from consolidation.stages.ingest import ingest
from consolidation.stages.learn import learn
from consolidation.stages.merge.stage import merge
from consolidation.stages.note_status import doubted_notes
from consolidation.stages.promote.stage import promote
from consolidation.stages.repair import repair
from consolidation.stages.retention import age_out
from consolidation.stages.secrets import report_secrets
from consolidation.stages.wiki.stage import wiki
from consolidation.store import changes as table
from consolidation.store import claims, lessons, runs
from consolidation.store.database import Database, open_store
from consolidation.store.usage import run_usage
from consolidation.tally import Tally


def _ingest(context: NightContext, engine: Engine) -> list[Change]:
    ingest(context.scope, context.tally)
    return []


_STAGES: dict[str, Callable[[NightContext, Engine], list[Change]]] = {
    "ingest": _ingest,
    "learn": learn,
    "check": check,
    "merge": merge,
    "repair": repair,
    "facts": find_facts,
    "wiki": wiki,
    "promote": promote,
}
_RENDERS = ("wiki", "promote")
_A_MOMENT = 1.0
"""Seconds for which a reading of the folder serves further stages, unless the night writes."""


def _engine(context: NightContext) -> Engine:
    if not provider_for(context.scope.options).has_model:
        return OfflineEngine(context)
    from consolidation.engines.model.engine import ModelEngine

    return ModelEngine(context)


class Shift:
    def __init__(self, scope: Scope, run: str, tally: Tally, focus: Focus) -> None:
        self.scope, self.context = scope, NightContext(scope, run, tally, focus)
        self.engine = _engine(self.context)
        self.record = runs.Run(
            run, datetime.now(UTC), scope.options.engine, budget=scope.options.set_budget
        )
        self.applied: list[Change] = []
        self.held = False
        self._read_at = -math.inf
        if focus.note:
            self.context.memory.named(focus.note)  # A mistyped name is refused, and is no night.
        if not focus.dry_run:
            with open_store(scope) as db:
                writer.recover(scope)
                if earlier := runs.find(db, run):  # A flow comes back for a batch, or to retry.
                    self.record = earlier
                    tally.sessions, tally.events = earlier.sessions, earlier.events
                    self.applied = log.listed(db, [Status.APPLIED], run=run)
                runs.save(db, self.record)
                proposals.drop_stale(scope, self.context.memory.claims)
        report_secrets(self.context)

    def run_stage(self, stage: str) -> int:
        if stage != "ingest" and not self._has_just_read():
            self.context.reload()
            self._read_at = time.monotonic()
        changes = _STAGES[stage](self.context, self.engine)
        if stage != "ingest" and not self.context.focus.dry_run:
            self._apply(stage, changes)
        return len(changes)

    def _has_just_read(self) -> bool:
        """A write that this misses is no different from one that comes while the stage runs."""
        waits_for_none = not provider_for(self.scope.options).has_model
        return waits_for_none and time.monotonic() - self._read_at < _A_MOMENT

    def _apply(self, stage: str, fresh: list[Change]) -> None:
        """Earlier proposals wait for check, which may replace them with newer evidence."""
        options, tally = self.scope.options, self.context.tally
        if self.held or (options.apply == "none" and not options.policy):
            return
        with open_store(self.scope) as db:
            waiting = fresh if stage in (*_RENDERS, "learn") else log.pending(db)
        if stage == "check":  # The merge stage first withdraws a merge of a corrected note.
            waiting = [change for change in waiting if change.kind is not Kind.MERGE]
        chosen = [
            c for c in waiting if policy.allows(options, c) and c.derived == (stage in _RENDERS)
        ]
        notes = len(self.context.memory.notes)
        if options.policy and (
            count := policy.unusual(options.policy, self.applied + chosen, notes)
        ):
            self.held = True
            tally.notice(f"Held for review: this night would change {count} of {notes} notes.")
            return
        with self._writer(stage, chosen) as apply:
            for done, change in enumerate(chosen):
                tally.progress("Applying changes", done, len(chosen))
                self._read_at = -math.inf
                change = apply(change, self.context.run)
                if change.status is Status.APPLIED:
                    self.applied.append(change)
                elif change.status is Status.CONFLICT:
                    tally.leave(
                        change.edits[0].path, f"{change.id} was not applied. {change.remark}"
                    )

    @contextmanager
    def _writer(
        self, stage: str, chosen: list[Change]
    ) -> Iterator[Callable[[Change, str], Change]]:
        """Pages follow each change as on review, unless the night goes on to write the wiki."""
        options, stages = self.scope.options, self.context.focus.chosen_stages
        writes_wiki = {*_RENDERS} <= {*stages} and options.apply != "none" and stage != "promote"
        if writes_wiki or not chosen:
            yield partial(writer.apply, self.scope)
        else:
            with deciding(self.scope) as decisions:
                yield decisions.apply

    def finish(self) -> Report:
        context, tally = self.context, self.context.tally
        self.engine.report()
        if context.focus.ordinary and not tally.unfinished:  # No event goes before it was read.
            age_out(self.scope, tally)
        with open_store(self.scope) as db:
            changes = [
                c for c in log.listed(db, run=context.run) if c.status is not Status.SUPERSEDED
            ]
            if not context.focus.dry_run:
                record_claims(db, memory := context.reload())
                self.record = replace(
                    self.record,
                    notes=len(memory.by_id),
                    doubted=len(doubted_notes(db, memory)),
                    changes=len(changes),
                )
                self._close("unfinished" if tally.unfinished else "done")
            return Report(
                run=context.run,
                sessions=tally.sessions,
                events=tally.events,
                changes=changes,
                pending=sum(table.counts(db, Status.PROPOSED).values()),
                problems=tally.problems,
                notices=tally.notices,
                refused=lessons.refusals(db, context.run),
                usage=run_usage(db, context.run),
                estimate=tally.estimate,
                unfinished=tally.unfinished,
                held=self.held,
                claims=self._counts(db),
            )

    def _counts(self, db: Database) -> ClaimCounts:
        keys = self.context.memory.claims.keys()
        fixes = [r for c in self.applied if c.kind in CORRECTIONS for r in c.revisions]
        fixed = {(fix.path, fix.new) for fix in fixes}
        pending = table.claims_of(db, Status.PROPOSED, CORRECTIONS) & keys
        # A claim that was corrected tonight is counted as it was found, and not as it reads now.
        rest = {
            key
            for key, claim in self.context.memory.claims.items()
            if key not in pending and (claim.path, " ".join(claim.text.split())) not in fixed
        }
        doubted = rest & log.doubted_claims(db)
        verified = (rest - doubted) & claims.support(db).keys()
        silent = rest - doubted - verified
        judged = silent & claims.marks(db, self.scope.options.engine).keys()
        wrong = len(pending | {fix.claim for fix in fixes})
        return ClaimCounts(wrong, len(doubted), len(verified), len(judged), len(silent - judged))

    def fail(self) -> None:
        if not self.context.focus.dry_run:
            with suppress(DreamError, OSError):  # The store may be the very thing that failed.
                self._close("failed")

    def _close(self, outcome: str) -> None:
        tally = self.context.tally
        record = replace(
            self.record,
            ended=datetime.now(UTC),
            outcome=outcome,
            sessions=tally.sessions,
            events=tally.events,
            problems=len(tally.problems),
        )
        with open_store(self.scope) as db:
            runs.save(db, record)
