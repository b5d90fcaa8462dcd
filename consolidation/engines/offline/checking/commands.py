"""What the agent's own commands prove: a path was renamed, or a command has a successor."""

import re
from collections.abc import Iterator, Sequence

from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.signals import Signal
from consolidation.engines.offline.checking.values import topic, values_in
from consolidation.text.words import phrase_pattern
from consolidation.transcripts.events import Event, EventKind, is_side_branch
from consolidation.verify.findings import Quote

REACH = 8
"""Events after a failure in which its remedy is looked for."""
LONGEST_OUTPUT = 20_000
_MOVE = re.compile(r"(?:^|&& )(?:git )?mv (?:-\w+ )?([\w./@-]+) ([\w./@-]+)(?= &&|$)")
_RENAMED = re.compile(
    r"^\s*(?:R\d*|renamed:|rename)\s+([\w./@-]+)(?: -> | => |\t)([\w./@-]+)(?: \(\d+%\))?$",
    re.MULTILINE,
)
_OWN_GIT = re.compile(
    r"""git (?:(?:mv|add)(?: [\w./@-]+)+|commit .*"""
    r"|(?:status|pull|log|show|diff)(?: -[\w=%-]*| \d+| (?:ORIG_)?HEAD[~^\d]*)*)"
)
"""A git command about the branch that the agent is on, and no other."""
_DIFF = re.compile(r"^-(?!-)(.{1,200})\n\+(.{1,200})$", re.MULTILINE)
_REVERTS = re.compile(r"\bgit (?:reset|checkout|restore|stash|revert|switch)\b")


def renames(result: Event) -> Iterator[tuple[str, str, Quote]]:
    """The old and new path of each move that a command made or showed."""
    if result.error or not re.search(r"\b(?:git|mv) ", result.call):
        return
    for match in _RENAMED.finditer(result.text, 0, LONGEST_OUTPUT):
        yield match[1], match[2], Quote(result.id, match[0].strip())
    for match in _MOVE.finditer(result.call):
        if not match[2].startswith((match[1], "/tmp")):  # A backup is no move.
            yield match[1], match[2], Quote(0, match[0].removeprefix("&& "))


def after_renames(claim: str, session: Sequence[Event], place: int) -> Signal | None:
    """Only git's own word, on the default branch and not taken back, allows an edit."""
    result = session[place]
    for old, new, quote in renames(result):
        for path in (value for value in values_in(claim) if value.kind in ("path", "code")):
            if not f"{path.text}/".startswith(f"{old.rstrip('/')}/"):
                continue
            # `mv a.py lib` may rename the file, or put it into a folder.
            is_clear = quote.event or (("." in old[1:]) == ("." in new[1:]) and new[-1] != "/")
            is_proof = (
                is_clear
                and all(map(_OWN_GIT.fullmatch, result.call.split(" && ")))
                and not is_side_branch(result.branch)
                and not any(_REVERTS.search(later.call) for later in session[place:])
            )
            now = new.rstrip("/") + path.text[len(old.rstrip("/")) :]
            text = claim[: path.start] + now + claim[path.end :] if is_proof else None
            quotes = (quote,) if quote.event else _call_of(session, place, quote.text)
            return Signal(text, f"A command moved {old} to {new}.", result, quotes)
    return None


def after_failure(claim: str, session: Sequence[Event], place: int) -> Signal | None:
    """A command or path of the claim was not found, and another did its job."""
    failure = session[place]
    if not failure.error or not (cause := cues.NOT_FOUND.search(failure.text, 0, LONGEST_OUTPUT)):
        return None
    start = failure.text.rfind("\n", 0, cause.start()) + 1
    line = failure.text[start : cause.end() + 200].partition("\n")[0]
    later = [e for e in session[place + 1 : place + 1 + REACH] if e.call and not e.error]
    for code in re.findall(r"`([^`]+)`", claim):
        task, ran = (code.split() or [code])[-1], phrase_pattern(code)
        # A program that is missing on one machine, or a failure that passes, proves nothing.
        is_cause = ran.search(failure.call) and phrase_pattern(task).search(line)
        if not is_cause or any(
            e.call and not e.error and ran.search(e.call) for e in session[place:]
        ):
            continue
        for result in (e for e in later if e.is_evidence):
            same_job = " " in code and result.call.split()[-1:] == [task]
            is_named = phrase_pattern(result.call).search(failure.text[:LONGEST_OUTPUT])
            if not (same_job or is_named or _is_variant(failure.call, code, result.call)):
                continue
            is_plain = failure.call == code and len(result.call.split()) <= len(code.split())
            is_proof = same_job and is_plain and failure.cwd == result.cwd
            is_proof = (
                is_proof and not is_side_branch(result.branch) and not cues.NEGATION.search(claim)
            )
            quotes = (
                Quote(failure.id, line),
                *_call_of(session, session.index(result), result.call),
            )
            reason = f"`{code}` was not found, and `{result.call[:80]}` then worked."
            return Signal(
                claim.replace(code, result.call) if is_proof else None, reason, result, quotes
            )
    return None


def replaced_lines(result: Event) -> Iterator[tuple[str, str, Quote]]:
    """Each single line that a diff from git replaced, before and after."""
    for match in _DIFF.finditer(result.text, 0, LONGEST_OUTPUT) if "git " in result.call else ():
        yield match[1], match[2], Quote(result.id, match[0])


def after_replacement(claim: str, call: str, before: str, after: str) -> str | None:
    """The reason, if the line loses the claim's value for another, and is on its subject."""
    gone, come = (
        [v for v in values_in(a) if v.text not in b] for a, b in ((before, after), (after, before))
    )
    if not len(gone) == len(come) == 1 or all(gone[0].key != v.key for v in values_in(claim)):
        return None
    shared = topic(claim) & topic(f"{call} {before}") - topic(gone[0].text)
    is_about_it = shared or len(gone[0].key) > 5
    return f"A diff put {come[0].text} in place of {gone[0].text}." if is_about_it else None


def _is_variant(failed: str, code: str, worked: str) -> bool:
    """Whether it is the same command but for its last word, or another with the same arguments."""
    ours, theirs = code.split(), worked.split()
    argument = failed.partition(code)[2].split()[:1]
    is_sibling = len(ours) > 2 and theirs[:-1] == ours[:-1]
    return is_sibling or any("/" in word and word in theirs[1:3] for word in argument if ours[1:])


def _call_of(session: Sequence[Event], place: int, words: str) -> tuple[Quote, ...]:
    calls = (e for e in reversed(session[:place]) if e.kind is EventKind.CALL)
    call = next((e for e in calls if e.text.startswith(session[place].call)), None)
    return (Quote(call.id, words),) if call else ()
