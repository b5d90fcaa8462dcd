"""Check a repository's instruction files against its code and history, with no set-up."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from consolidation.api.check.results import CheckFinding, CheckResult, file_of, place_of
from consolidation.checkout.files import Checkout, report_gaps
from consolidation.checkout.queries import Inspector
from consolidation.checkout.repository import Commit, NoRepositoryError, Repository
from consolidation.engines.offline.checking import project
from consolidation.errors import UsageError
from consolidation.llm.providers import provider_for
from consolidation.memory import Memory, load_memory
from consolidation.memory.hosts.instructions import NOTE_SUFFIXES, instruction_files, with_imports
from consolidation.memory.marks import is_ignored
from consolidation.memory.notes import Claim
from consolidation.options import Options
from consolidation.scope import Scope
from consolidation.tally import Tally
from consolidation.transcripts.erasure import TextFilter

STAGED = "staged"
"""What a finding names as its commit, if a change that is only staged made the claim false."""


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
        beyond = None if base is None else _commits_beyond(repository, base)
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
            from consolidation.api.check.model import model_findings

            found = dict(model_findings(scope, memory, result, tally)) | found
    if beyond is not None:
        found = {c: one for c, one in found.items() if one.commit in (*beyond, STAGED)}
    if fix:
        from consolidation.api.check.fixing import fix_files

        done = fix_files(memory, {claim: one.corrected for claim, one in found.items()}, tally)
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


def _commits_beyond(repository: Repository, base: str) -> set[str]:
    if (commits := repository.commits_beyond(base)) is None:
        raise UsageError(f"--base {base} is no commit of this clone. Check the name, or fetch it.")
    return commits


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
        held = checkout.held_before(file_of(memory, claim), said, commit)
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
        place = place_of(memory, claim, checkout.repositories[0].folder)
        yield (
            claim,
            CheckFinding(*place, claim.text, whole.reason, value, whole.replacement, commit),
        )


def _masked(checkout: Checkout, finding: CheckFinding) -> CheckFinding:
    mask, new = checkout.masked, finding.corrected
    claim, reason, value = map(mask, (finding.claim, finding.reason, finding.value))
    return replace(finding, claim=claim, reason=reason, value=value, corrected=new and mask(new))
