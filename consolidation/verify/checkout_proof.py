"""Rule 3 for the checkout: decide whether what it shows proves a claim stale by itself."""

from collections.abc import Sequence
from dataclasses import replace

from consolidation.checkout.files import Excerpt
from consolidation.checkout.lookups import Tool
from consolidation.checkout.queries import Inspector, Query
from consolidation.checkout.references import Reference, references_in
from consolidation.checkout.roles import Role, role
from consolidation.night_context import NightContext
from consolidation.text.hashing import normal
from consolidation.text.tokens import split_identifiers, terms, topic_terms
from consolidation.verify.evidence import Witness
from consolidation.verify.findings import ClaimDate, Finding
from consolidation.verify.refusals import Refused, Unsettled


def why_unproved(
    context: NightContext, finding: Finding, dated: ClaimDate, witnesses: Sequence[Witness]
) -> str | None:
    """Say why a finding that rests on the checkout alone is only a flag, if it is.

    Raises `Refused` if the checkout is no reason even to doubt the claim.
    """
    queries = [witness.query for witness in witnesses if witness.query]
    if len(queries) < len(witnesses):
        return None
    inspector, claim = context.inspector, finding.claim
    note = context.memory.by_id[claim.note]
    file = (context.memory.layout.root / note.path).resolve()
    if not (note.instruction and inspector.checkout.tracks(file)):  # That file is on the branch.
        require_default_branch(inspector, witnesses)
    _require_merged(inspector, claim.text, finding.replacement or "", witnesses)
    found_nothing = all(witness.is_absence for witness in witnesses)
    if found_nothing and not _proves_absence(inspector, claim.text, dated, queries):
        return "Not finding it does not prove that it is gone"
    if dated.is_reviewed and all(witness.time < dated.time for witness in witnesses):
        return "The note was corrected after these lines were committed"
    return None


def require_default_branch(inspector: Inspector, witnesses: Sequence[Witness]) -> None:
    """Raise `Unsettled` unless the default branch shows what HEAD does."""
    default = inspector.on_default_branch
    for witness in witnesses if default is not inspector else ():
        if witness.query and not _agrees(inspector, default, witness.query, witness.excerpt):
            raise Unsettled("the checkout is on a side branch, and the default branch differs")


def _agrees(here: Inspector, default: Inspector, query: Query, line: Excerpt | None) -> bool:
    if line and line.line:
        return any(line.text in text for text in default.checkout.current_lines(line.file))
    if line and line.commit:
        return line.commit in default.checkout.commits
    if line:
        return line in default.run(query).excerpts
    return here.run(query).summary == default.run(query).summary


def _require_merged(inspector: Inspector, old: str, new: str, witnesses: Sequence[Witness]) -> None:
    """Raise `Unsettled` if work that is not merged yet says what the edit would take out."""
    dropped = topic_terms(split_identifiers(old)) - topic_terms(split_identifiers(new))
    for witness in witnesses:
        query, line = witness.query, witness.excerpt
        for work in (w for w in inspector.resolver.unmerged if w.is_open_at(witness.time)):
            agrees = False
            if query and witness.is_absence:
                agrees = _looks_for(query, f"{work.path}\n{work.added}")
            elif line and line.file == work.path:
                now = "\n".join(inspector.checkout.current_lines(line.file))
                before = split_identifiers(line.text if line.text in work.removed else now)
                agrees = bool(dropped & terms(split_identifiers(work.added)) - terms(before))
            if agrees:
                raise Unsettled("work that is not merged or pulled yet agrees with the note")


def _proves_absence(
    inspector: Inspector, claim: str, dated: ClaimDate, queries: Sequence[Query]
) -> bool:
    """Whether queries that found nothing show the claim to be false.

    Mere absence does not: the thing may be an example, another project's, or not pulled yet.
    """
    if not (queries := [query for query in queries if _looks_for(query, claim)]):
        raise Refused("its look-up is not for anything that the claim says")
    if any(_was_there(inspector, claim, query) for query in queries):
        return True
    named = [str(reference) for reference in references_in(claim)]
    if not (queries := [q for q in queries if any(_looks_for(q, name) for name in named)]):
        raise Refused("it rests on the absence of something that the project never had")
    is_newer_than_head = dated.firm and dated.time > inspector.checkout.head.time
    return not is_newer_than_head and any(_is_nowhere(inspector, query) for query in queries)


def _was_there(inspector: Inspector, claim: str, query: Query) -> bool:
    """Whether history shows it in the file that the claim names, or in code that has it no more."""
    if isinstance(query, Reference):
        return inspector.resolve(query).commit is not None
    past = inspector.run(replace(query, tool=Tool.HISTORY))
    if query.tool is Tool.LIST:
        return not query.pattern and bool(past.excerpts)
    if query.path and normal(query.path.rstrip("/").rpartition("/")[2]) in normal(claim):
        return any(line.file for line in past.excerpts)
    in_code = any(line.file and role(line.file) is Role.CODE for line in past.excerpts)
    return in_code and _is_nowhere(inspector, query)


def _is_nowhere(inspector: Inspector, query: Query) -> bool:
    """Whether a search of the whole project finds it in no code."""
    if isinstance(query, Reference) or query.tool is Tool.LIST:
        return inspector.run(query).whole
    anywhere = inspector.run(replace(query, tool=Tool.GREP, path=""))
    return anywhere.whole and all(role(line.file) > Role.CODE for line in anywhere.excerpts)


def _looks_for(query: Query, text: str) -> bool:
    """Whether the text holds what the query looks for."""
    if isinstance(query, Reference):
        return query.text in text
    if query.pattern:
        return query.matches(text)
    return query.path.rstrip("/*").rpartition("/")[2] in text
