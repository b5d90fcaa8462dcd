"""What the agent's own commands prove: a path was renamed, or a command has a successor."""

import re
from collections.abc import Iterator, Sequence

from consolidation.engines.offline.checking.history import Signal
from consolidation.text import cues
from consolidation.text.phrases import phrase_pattern
from consolidation.text.values import topic, values_in
from consolidation.transcripts.events import Event, EventKind, is_side_branch
from consolidation.verify.findings import Quote

REACH = 8
"""The events after a failure in which its remedy is looked for."""
LONGEST_OUTPUT = 20_000
"""The characters of a command's output that are searched."""
QUOTED_AFTER_CAUSE, SHOWN_COMMAND = 200, 80
"""The characters that are quoted after an error's cause, and shown of a command in a reason."""
UNIQUE_LENGTH = 6
"""A value this long in a diff is taken for the claim's, even with no other word in common."""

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
    """Yield the old and new path of each move that a command showed or made.

    For a move that it made, the quote has no event yet, as its words stand in the call.
    """
    if result.error or not re.search(r"\b(?:git|mv) ", result.call):
        return
    for match in _RENAMED.finditer(result.text, 0, LONGEST_OUTPUT):
        yield match[1], match[2], Quote(result.id, match[0].strip())
    for match in _MOVE.finditer(result.call):
        if not match[2].startswith((match[1], "/tmp")):  # A backup is no move.
            yield match[1], match[2], Quote(0, match[0].removeprefix("&& "))


def after_rename(claim: str, session: Sequence[Event], place: int) -> Signal | None:
    """Return a signal if the command at this place moved a path of the claim.

    Only git's own word, on the default branch and not taken back, allows an edit.
    """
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
            now = new.rstrip("/") + path.text.removeprefix(old.rstrip("/"))
            text = claim[: path.start] + now + claim[path.end :] if is_proof else None
            quotes = (quote,) if quote.event else _quote_call(session, place, quote.text)
            return Signal(text, f"A command moved {old} to {new}.", result, quotes)
    return None


def after_failure(claim: str, session: Sequence[Event], place: int) -> Signal | None:
    """Return a signal if a command or path of the claim was not found, and another did its job."""
    failure, output = session[place], session[place].text[:LONGEST_OUTPUT]
    if not (cause := cues.NOT_FOUND.search(output)):
        return None
    start = output.rfind("\n", 0, cause.start()) + 1
    line = failure.text[start : cause.end() + QUOTED_AFTER_CAUSE].partition("\n")[0]
    for code in re.findall(r"`([^`]+)`", claim):
        task, ran = (code.split() or [code])[-1], phrase_pattern(code)
        # A program that is missing on one machine, or a failure that passes, proves nothing.
        is_cause = ran.search(failure.call) and phrase_pattern(task).search(line)
        if not is_cause or any(ran.search(e.call) for e in session[place:] if not e.error):
            continue
        for later, result in enumerate(session[place + 1 : place + 1 + REACH], place + 1):
            if not result.call or result.error or not result.is_evidence:
                continue
            ours, theirs = code.split(), result.call.split()
            same_task = " " in code and theirs[-1:] == [task]
            same_runner = bool(ours[2:]) and theirs[:-1] == ours[:-1]
            if not (same_task or same_runner or phrase_pattern(result.call).search(output)):
                continue
            is_proof = (
                same_task
                and (failure.call, failure.cwd) == (code, result.cwd)
                and len(theirs) <= len(ours)
                and not is_side_branch(result.branch)
                and not cues.NEGATION.search(claim)
            )
            text = claim.replace(code, result.call) if is_proof else None
            reason = f"`{code}` was not found, and `{result.call[:SHOWN_COMMAND]}` then worked."
            quotes = (Quote(failure.id, line), *_quote_call(session, later, result.call))
            return Signal(text, reason, result, quotes)
    return None


def replaced_lines(result: Event) -> Iterator[tuple[str, str, str]]:
    """Yield each single line that a diff from git replaced: before, after, and both as shown."""
    for match in _DIFF.finditer(result.text, 0, LONGEST_OUTPUT) if "git " in result.call else ():
        yield match[1], match[2], match[0]


def after_diff(claim: str, call: str, before: str, after: str) -> str | None:
    """Return the reason for a flag, if a line on the claim's subject has its value replaced."""
    gone = [value for value in values_in(before) if value.text not in after]
    come = [value for value in values_in(after) if value.text not in before]
    if not len(gone) == len(come) == 1 or all(gone[0].key != v.key for v in values_in(claim)):
        return None
    shared = topic(claim) & topic(f"{call} {before}") - topic(gone[0].text)
    is_about_it = shared or len(gone[0].key) >= UNIQUE_LENGTH
    return f"A diff put {come[0].text} in place of {gone[0].text}." if is_about_it else None


def _quote_call(session: Sequence[Event], place: int, words: str) -> tuple[Quote, ...]:
    """Quote these words from the call whose result is at this place, if the call is known."""
    calls = (e for e in reversed(session[:place]) if e.kind is EventKind.CALL)
    call = next((e for e in calls if e.text.startswith(session[place].call)), None)
    return (Quote(call.id, words),) if call else ()
