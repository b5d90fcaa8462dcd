"""Notes on a few subjects, and a reader that follows the wiki's links as GitHub would."""

import os
from urllib.parse import unquote

from markdown_it import MarkdownIt

from consolidation.api import night
from consolidation.changes import edits, proposals
from consolidation.changes.model import Draft, Evidence, Kind, Revision, Verdict
from consolidation.focus import Focus
from consolidation.memory import load_memory
from tests.support.files import write_note

NOTES = {
    "database-staging": "The staging database listens on port 5432. Connect as `ro_user`.",
    "database-backups": "Database backups run nightly to cold storage.",
    "database-replica": "The database replica lags behind during backups.",
    "deploy-steps": "Deploy with `./deploy.sh`. Each deploy builds the image.",
    "deploy-rollback": "A deploy is rolled back to the previous image.",
    "deploy-window": "Never deploy on Saturdays.",
    "email-templates": "Email templates are kept beside the mailer.",
    "email-reminders": "The mailer sends a reminder email before the due date.",
    "email-bounces": "An email that bounces is retried by the mailer.",
}


def write_notes(scope):
    for name, text in NOTES.items():
        write_note(scope, name, text)


def render(scope, apply="all", stages=("wiki",)):
    """Run a night that only renders the wiki."""
    return night.run(scope.with_options(apply=apply), Focus(stages=stages))


def pages(scope):
    return {path.name: path.read_text("utf-8") for path in sorted(scope.memory.glob("wiki/*.md"))}


def page_of(scope, name):
    """The name of the subject's page that links to the note."""
    note = scope.memory / f"{name}.md"
    holders = [p for p in pages(scope) if note in targets(scope.memory / "wiki" / p)]
    (holder,) = set(holders) - {"index.md"}
    return holder


def inline_tokens(text):
    return [token for block in MarkdownIt().parse(text) for token in block.children or ()]


def targets(file):
    found = (t.attrs.get("href") or t.attrs.get("src") for t in inline_tokens(file.read_text()))
    local = (address for address in found if address and "://" not in address)
    return {type(file)(os.path.normpath(file.parent / unquote(address))) for address in local}


def broken_links(scope):
    files = scope.memory.glob("wiki/*.md")
    return {(file.name, to.name) for file in files for to in targets(file) if not to.is_file()}


def out_of_reach(scope):
    """The note files that two steps from the index do not lead to."""
    first = targets(scope.memory / "wiki/index.md")
    second = {to for page in first if page.parent.name == "wiki" for to in targets(page)}
    return {scope.memory / note.path for note in load_memory(scope).notes} - first - second


def propose_fix(scope, name, new, *, when="2026-03-10T09:00:00Z", session="s1"):
    """Propose to rewrite the note's first sentence, to retire the note (''), or a flag (None)."""
    memory = load_memory(scope)
    document = memory.documents[f"{name}.md"]
    note = document.notes[0]
    claim = note.claims[0]
    if new:
        spans = [claim, *(s for s in note.summaries if s.text == claim.text)]
        changed = [edits.replace_span(memory.documents[s.path], s.start, s.end, new) for s in spans]
    elif new == "":
        (entry,) = memory.entries_to[note.path]
        line = edits.replace_span(memory.documents[entry.path], entry.start, entry.end, "")
        changed = [edits.delete(document), line]
    else:
        changed = []
    revision = Revision(
        path=note.path,
        claim=claim.key,
        old=claim.text,
        new=new,
        verdict=Verdict.OUTDATED,
        held_until=when,
    )
    said = Evidence(session=session, source="user", quote="so", time=when, event=1, position=0)
    draft = Draft(
        kind=Kind.REWRITE if new else Kind.FLAG if new is None else Kind.RETIRE,
        slot=f"claim:{claim.key}",
        reason="It changed.",
        notes=(note.path,),
        edits=tuple(changed),
        evidence=(said,),
        revisions=(revision,),
    )
    return proposals.record(scope, f"fix-{name}", "offline", draft).id
