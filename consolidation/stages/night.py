"""Run the stages on one scope, and keep the night's record."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from consolidation.changes import log, proposals, writer
from consolidation.changes.model import CORRECTIONS, Status
from consolidation.engines.offline.engine import OfflineEngine
from consolidation.engines.protocol import Engine
from consolidation.errors import DreamError
from consolidation.focus import Focus
from consolidation.llm.providers import provider_for
from consolidation.night_context import NightContext
from consolidation.scope import Scope
from consolidation.stages.applying import AutoApply
from consolidation.stages.check.dating import record_claims
from consolidation.stages.note_status import doubted_notes
from consolidation.stages.pipeline import PIPELINE, Stage
from consolidation.stages.report import ClaimCounts, Report
from consolidation.stages.retention import age_out
from consolidation.stages.secrets import report_secrets
from consolidation.store import changes as table
from consolidation.store import claims, runs
from consolidation.store.database import Database, open_store
from consolidation.store.runs import run_usage
from consolidation.tally import Tally


class Night:
    """A night under way on a locked scope. Call `run_stage` for each of `stages`, then `finish`."""

    def __init__(self, scope: Scope, run: str, tally: Tally, focus: Focus) -> None:
        self.scope, self.context = scope, NightContext(scope, run, tally, focus)
        self.stages = [stage for stage in PIPELINE if stage.name in focus.chosen_stages]
        self.report: Report | None = None
        """What `finish` returned."""
        self._engine = _engine(self.context)
        self._auto = AutoApply(self.context, self.stages)
        self._record = runs.Run(
            run, datetime.now(UTC), scope.options.engine, budget=scope.options.set_budget
        )
        if focus.note:
            self.context.memory.named(focus.note)  # A mistyped name is refused, and is no night.
        if not focus.dry_run:
            with open_store(scope) as db:
                writer.recover(scope)
                if earlier := runs.find(db, run):  # A flow comes back for a batch, or to retry.
                    self._record = earlier
                    tally.sessions, tally.events = earlier.sessions, earlier.events
                    self._auto.applied = log.listed(db, [Status.APPLIED], run=run)
                runs.save(db, self._record)
                proposals.drop_stale(scope, self.context.memory.claims)
        report_secrets(self.context)

    def run_stage(self, stage: Stage) -> int:
        """Run one stage, apply what the settings allow, and return how many changes it proposed."""
        if stage.reads_notes:
            self.context.reload()
        changes = stage.run(self.context, self._engine)
        if not self.context.focus.dry_run:
            self._auto.after(stage, changes)
        return len(changes)

    def finish(self) -> Report:
        """Close the night's record, and report what it found."""
        context, tally = self.context, self.context.tally
        self._engine.report()
        if context.focus.ordinary and not tally.unfinished:  # No event goes before it was read.
            age_out(self.scope, tally)
        with open_store(self.scope) as db:
            listed = log.listed(db, run=context.run)
            changes = [change for change in listed if change.status is not Status.SUPERSEDED]
            if not context.focus.dry_run:
                record_claims(db, memory := context.reload())
                self._record = replace(
                    self._record,
                    notes=len(memory.by_id),
                    doubted=len(doubted_notes(db, memory)),
                    changes=len(changes),
                )
                self._close("unfinished" if tally.unfinished else "done")
            self.report = Report(
                run=context.run,
                sessions=tally.sessions,
                events=tally.events,
                changes=changes,
                pending=sum(table.counts(db, Status.PROPOSED).values()),
                problems=tally.problems,
                notices=tally.notices,
                refused=runs.refusals(db, context.run),
                usage=run_usage(db, context.run),
                estimate=tally.estimate,
                unfinished=tally.unfinished,
                held=self._auto.held,
                claims=self._count_claims(db),
            )
        return self.report

    def fail(self) -> None:
        """Record that the night broke off."""
        if not self.context.focus.dry_run:
            with suppress(DreamError, OSError):  # The store may be the very thing that failed.
                self._close("failed")

    def _close(self, outcome: str) -> None:
        tally = self.context.tally
        record = replace(
            self._record,
            ended=datetime.now(UTC),
            outcome=outcome,
            sessions=tally.sessions,
            events=tally.events,
            problems=len(tally.problems),
        )
        with open_store(self.scope) as db:
            runs.save(db, record)

    def _count_claims(self, db: Database) -> ClaimCounts:
        keys = self.context.memory.claims.keys()
        fixes = [r for c in self._auto.applied if c.kind in CORRECTIONS for r in c.revisions]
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


def _engine(context: NightContext) -> Engine:
    if not provider_for(context.scope.options).has_model:
        return OfflineEngine(context)
    from consolidation.engines.model.engine import ModelEngine  # Offline nights skip this import.

    return ModelEngine(context)
