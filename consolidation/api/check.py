"""Check a repository's instruction files against its code and history, with no set-up."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from consolidation.checkout.files import Checkout, report_gaps
from consolidation.checkout.queries import Inspector
from consolidation.checkout.repository import Commit, NoRepositoryError, Repository
from consolidation.engines.offline.checking import project
from consolidation.errors import ConflictError, UsageError
from consolidation.focus import Focus
from consolidation.llm.providers import provider_for
from consolidation.memory import Memory, load_memory
from consolidation.memory.hosts.instructions import NOTE_SUFFIXES, instruction_files, with_imports
from consolidation.memory.notes import Claim
from consolidation.memory.parsing import is_ignored
from consolidation.options import Options
from consolidation.scope import Scope
from consolidation.tally import Problem, Tally
from consolidation.text.phrases import substitutions
from consolidation.transcripts.erasure import TextFilter

if TYPE_CHECKING:
    from consolidation.tally import Usage

STAGED = "staged"
"""What a finding names as its commit, if a change that is only staged made the claim false."""


@dataclass(frozen=True)
class CheckFinding:
    """A claim that the repository contradicts, with secrets masked."""

    file: str
    """Relative to the repository."""
    line: int
    claim: str
    reason: str
    value: str
    """What is right, if that is known."""
    corrected: str | None
    """The claim as `fix` writes it. Empty to remove it, and None if a person must decide."""
    commit: str
    """The commit that made it false: its id, `staged`, or nothing if it never held."""
    proved: bool = True
    """False for a model's doubt."""
    fixed: bool = False


@dataclass
class CheckResult:
    """The files and the number of claims that were checked, and what is wrong with them."""

    root: Path
    files: list[str] = field(default_factory=list)
    claims: int = 0
    findings: list[CheckFinding] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    unfinished: bool = False
    """A model left claims unjudged."""
    usage: "Usage | None" = None


def _file_of(memory: Memory, claim: Claim) -> Path:
    return (memory.layout.root / claim.path).resolve()


def _place_of(memory: Memory, claim: Claim, root: Path) -> tuple[str, int]:
    """Return the claim's file, relative to `root`, and its line."""
    line = memory.documents[claim.path].text.count("\n", 0, claim.start) + 1
    return _file_of(memory, claim).relative_to(root).as_posix(), line


def check(
    folder: Path,
    paths: Sequence[Path] = (),
    *,
    base: str | None = None,
    fix: bool = False,
    options: Options | None = None,
) -> CheckResult:
    """Check the instruction files of the repository that holds `folder`, or else these paths.

    Nothing is written unless `fix` is set. `base` keeps to what the commits beyond it made stale.
    """
    options, tally = options or Options(), Tally()
    with tempfile.TemporaryDirectory(prefix="dream-check-") as scratch:
        committed = _repository(folder)
        repository = committed.with_staged(Path(scratch))
        staged = "" if repository is committed else str(repository.head.id)
        root = repository.folder
        beyond = None if base is None else repository.commits_beyond(base)
        if base is not None and beyond is None:
            remedy = "Check the name, or fetch it."
            raise UsageError(f"--base {base} is no commit of this clone. {remedy}")
        if not (files := _files_to_check(repository, paths)):
            return CheckResult(root, notices=[f"{root} has no file that an agent loads."])
        own = options.model_copy(update={"instructions": tuple(files), "meaning": False})
        scope = Scope(files[0], options=own, projects=(root,), home=Path(scratch, "home"))
        checkout = Checkout(scope, [repository], TextFilter(()))
        memory = load_memory(scope, tally, keep=False)
        report_gaps(checkout, tally)
        found = dict(_proved(checkout, memory, staged))
        names = [file.relative_to(root).as_posix() for file in files]
        result = CheckResult(root, names, len(memory.claims))
        if provider_for(options).has_model:
            found = dict(_model_findings(scope, memory, result, tally)) | found
    if beyond is not None:
        found = {c: one for c, one in found.items() if one.commit in (*beyond, STAGED)}
    if fix:
        done = _fix_files(memory, {claim: one.corrected for claim, one in found.items()}, tally)
        found |= {claim: replace(found[claim], fixed=True) for claim in done}
    shown = (_masked(checkout, finding) for finding in found.values())
    result.findings = sorted(shown, key=lambda finding: (finding.file, finding.line))
    result.notices, result.problems = tally.notices, tally.problems
    return result


def _repository(folder: Path) -> Repository:
    """Open the whole repository around the folder."""
    try:
        found = Repository.open(folder)
        return Repository.open(Path(found.git.workdir)) if found.inside else found
    except NoRepositoryError as cause:
        raise UsageError(f"{folder} {cause}. Run `dream check` in a git repository.") from None


def _files_to_check(repository: Repository, paths: Sequence[Path]) -> list[Path]:
    """Return the files that the paths name, with their imports, or else all that agents load.

    A folder stands for the instruction files in it, or if it has none, for all its Markdown.
    """
    root, files = repository.folder, []
    loaded = instruction_files(root, repository.files)
    for path in paths:
        if not (place := path.resolve()).exists() or not place.is_relative_to(root):
            raise UsageError(f"{path} is no file or folder of {root}. Check the path.")
        texts = (root / name for name in repository.files if name.lower().endswith(NOTE_SUFFIXES))
        inside = [file for file in loaded if file.is_relative_to(place)]
        files += inside or [file for file in texts if file.is_relative_to(place)] or [place]
    return with_imports(root, files) if paths else loaded


def _proved(
    checkout: Checkout, memory: Memory, staged: str
) -> Iterator[tuple[Claim, CheckFinding]]:
    """Yield each claim that the checkout disproves. `staged` is the commit made of the index."""

    def predates(claim: Claim, said: str, commit: Commit) -> bool:
        held = checkout.held_before(_file_of(memory, claim), said, commit)
        return commit.id == staged if held is None else held

    asked = [
        (note, claim)
        for note in memory.notes
        for claim in note.claims
        if not is_ignored(claim, memory.documents[claim.path].text)
    ]
    for claim, found in project.mismatches(Inspector(checkout, brief=True), asked, predates):
        whole = project.finding(claim, found)
        last = max((m.commit for m in found if m.commit), key=lambda c: c.time, default=None)
        commit = "" if not last else STAGED if last.id == staged else last.id
        value = ", ".join(mismatch.now for mismatch in found if mismatch.now)
        place = _place_of(memory, claim, checkout.repositories[0].folder)
        finding = CheckFinding(*place, claim.text, whole.reason, value, whole.replacement, commit)
        yield claim, finding


def _masked(checkout: Checkout, finding: CheckFinding) -> CheckFinding:
    mask, new = checkout.masked, finding.corrected
    claim, reason, value = map(mask, (finding.claim, finding.reason, finding.value))
    return replace(finding, claim=claim, reason=reason, value=value, corrected=new and mask(new))


def _model_findings(
    scope: Scope, memory: Memory, result: CheckResult, tally: Tally
) -> Iterator[tuple[Claim, CheckFinding]]:
    """Yield each claim that a night's check stage corrects or doubts. `result` gets the cost."""
    from consolidation.api import night  # A check without a model must start quickly.

    report = night.run(scope, Focus(("check",)))
    result.usage, result.unfinished = report.usage, report.unfinished
    for problem in report.problems:
        tally.problem(problem.path, problem.message)
    for change in report.changes:
        newest = max(change.evidence, key=lambda item: item.time, default=None)
        commit = newest.commit if newest else ""
        for revision in (r for r in change.revisions if r.claim in memory.claims):
            claim, new = memory.claims[revision.claim], revision.new
            value = ", ".join(come for _, come in substitutions(revision.old, new or ""))
            # A revision is kept on one line, so the file's own text comes from the change's edit.
            edited = (e.new for e in change.edits if e.path == claim.path and e.old == claim.text)
            corrected = new and next(edited, None)
            file, line = _place_of(memory, claim, result.root)
            found = CheckFinding(
                file, line, claim.text, change.reason, value, corrected, commit, new is not None
            )
            yield claim, found


def _fix_files(memory: Memory, corrected: Mapping[Claim, str | None], tally: Tally) -> list[Claim]:
    """Write the corrections into the work tree, and return their claims.

    A file is edited whole or not at all. Git, not the journal, undoes it.
    """
    from consolidation.changes import disk, edits
    from consolidation.changes.plan import plan
    from consolidation.stages.check.removals import cuts

    by_file: dict[str, dict[Claim, str]] = defaultdict(dict)
    for claim, new in corrected.items():
        if new is not None:
            by_file[claim.path][claim] = new
    done: list[Claim] = []
    for path, own in by_file.items():
        document = memory.documents[path]
        spans = [(claim.start, claim.end, new) for claim, new in own.items() if new]
        withdrawn = [(claim.start, claim.end) for claim, new in own.items() if not new]
        spans += [(start, end, "") for start, end in cuts(document.text, withdrawn)]
        changed = [edits.replace_span(document, *span) for span in spans]
        try:
            (write,) = plan(memory.layout, changed)
            try:
                disk.write_copy(write, memory.layout.root)
                done += own if disk.put_in_place(write) else ()
            finally:
                disk.copy_path(write.file).unlink(missing_ok=True)
        except (ConflictError, OSError) as error:
            tally.problem(path, f"It was not edited: {error}")
    return done
