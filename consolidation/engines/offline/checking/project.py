"""Find where git's own record contradicts a claim, and make that an edit, a flag or nothing.

Mere absence proves nothing.
"""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from consolidation.changes.model import Verdict
from consolidation.checkout.constants import Constant
from consolidation.checkout.files import Excerpt
from consolidation.checkout.lookups import Lookup, Tool
from consolidation.checkout.names import (
    MANIFESTS,
    Resolution,
    State,
    defines,
    dependency,
    has_version,
    is_named,
    whole_word,
)
from consolidation.checkout.queries import Inspector, commit_query, lines_around
from consolidation.checkout.references import (
    LONGEST_SEARCHED,
    MOST_REFERENCES,
    Reference,
    ReferenceKind,
    references_in,
)
from consolidation.checkout.repository import Commit, FileVersion
from consolidation.checkout.roles import Role, is_comment, role
from consolidation.memory.notes import Claim, Note, Part
from consolidation.text import cues
from consolidation.text.dates import dates_in
from consolidation.text.decoding import to_text
from consolidation.text.tokens import terms, words
from consolidation.text.values import values_in
from consolidation.verify.findings import CheckoutQuote, Finding

OPENING_DATE_REACH = 25
"""The characters in which a claim that starts with "On" must have its date, to tell of an event."""
_BRANCHES = "│├└─"
"""The characters with which a tree of folders is drawn."""
_MAJOR_VERSION = re.compile(r"\b([A-Za-z][\w-]{2,}) (\d\d?)(?=[,)]|\.?$| [(+|])")
_SAME_EXTENSION = ({".yml", ".yaml"}, {".jpg", ".jpeg"}, {".htm", ".html"})
Predates = Callable[[Claim, str, Commit], bool]
"""Tells whether a claim's file said these words before the commit was made."""


@dataclass(frozen=True)
class Mismatch:
    """Something that a claim says, and that the checkout shows to be false."""

    said: str
    reason: str
    quotes: tuple[CheckoutQuote, ...]
    commit: Commit | None
    """The commit that made it false. None if it never held."""
    now: str = ""
    """What is right in place of `said`, if that is known."""
    is_editable: bool = False
    """`now` can stand in its place. With no `now`, the claim only described it, and can go."""


def mismatches(
    inspector: Inspector, claims: Sequence[tuple[Note, Claim]], predates: Predates
) -> Iterator[tuple[Claim, list[Mismatch]]]:
    """Yield each claim that the checkout contradicts. A daily log is history, and is left out."""
    current = [pair for pair in claims if inspector.checkout and not dates_in(pair[0].path)]
    inspector.resolver.resolve(r for _, claim in current for r in _references_of(claim))
    for note, claim in current:
        found: dict[str, Mismatch] = {}
        for one in _MismatchFinder(inspector, note, claim, predates).find():
            if one.said not in found and _is_asserted(claim.text, one):
                # A claim that is dated, or was written after the change, may be telling its story.
                is_later = one.commit and not predates(claim, one.said, one.commit)
                is_story = is_later or note.dated or dates_in(claim.text)
                found[one.said] = replace(one, is_editable=False) if is_story else one
        if found:
            yield claim, list(found.values())


def finding(claim: Claim, found: Sequence[Mismatch]) -> Finding:
    """Return an edit if each of the claim's mismatches allows one, and otherwise a flag."""
    new = claim.text
    for one in found:
        whole = rf"(?<![\w./-]){re.escape(one.said)}(?![\w/-]|\.\w)"
        new = re.sub(whole, one.now.replace("\\", r"\\"), new) if one.now else ""
    is_edit = all(one.is_editable for one in found) and new != claim.text
    return Finding(
        claim,
        Verdict.OUTDATED if any(one.commit for one in found) else Verdict.WRONG,
        " ".join(dict.fromkeys(one.reason for one in found)),
        replacement=new if is_edit else None,
        lines=tuple(quote for one in found for quote in one.quotes),
    )


def _is_asserted(claim: str, mismatch: Mismatch) -> bool:
    """Whether the claim says that the thing holds now.

    It does not if it tells of the past, gives an example, warns against it or has both values.
    """
    before, _, after = claim.partition(mismatch.said)
    prose = re.sub(r"`[^`]*`", " ", before + re.split(r"[,;] ", after)[0])
    has_both = mismatch.now and whole_word(mismatch.now).search(f"{before} {after}")
    is_denied = cues.NEGATION.search(re.split(r"[,;] ", before)[-1])
    is_unreal = cues.NOT_CURRENT.search(prose) or cues.EXAMPLE.search(before)
    is_event = claim.startswith("On ") and dates_in(claim[:OPENING_DATE_REACH])
    return not (has_both or is_denied or is_unreal or is_event)


def _references_of(claim: Claim) -> list[Reference]:
    """Return the claim's references, and each name before a whole number as a possible version."""
    majors = _MAJOR_VERSION.findall(claim.text[:LONGEST_SEARCHED])
    versions = (Reference(ReferenceKind.VERSION, name, number) for name, number in majors)
    return list(dict.fromkeys([*references_in(claim.text), *versions]))[:MOST_REFERENCES]


class _MismatchFinder:
    """Compares one claim's paths, names, tasks, versions and numbers with the checkout."""

    def __init__(self, inspector: Inspector, note: Note, claim: Claim, predates: Predates) -> None:
        self.inspector, self.checkout = inspector, inspector.checkout
        self.paths, self.constants = inspector.resolver.paths, inspector.resolver.constants
        self.note, self.claim, self.text, self.predates = note, claim, claim.text, predates
        self.resolved = inspector.resolver.resolve(_references_of(claim))

    def find(self) -> Iterator[Mismatch]:
        for reference, found in self.resolved.items():
            if found.state is not State.UNKNOWN and f"{reference.text}*" not in self.text:
                yield from filter(None, [self._of_reference(reference, found)])
        yield from self._former_numbers()
        yield from self._misplaced_names()

    def _of_reference(self, reference: Reference, found: Resolution) -> Mismatch | None:
        if reference.kind is ReferenceKind.VERSION:
            return self._version(reference, found)
        if reference.kind is ReferenceKind.COMMAND:
            return self._task(reference, found)
        # What looks like a path may have been found as text in the code, such as a branch's name.
        is_text = found.was or any(line.line for line in found.lines)
        if reference.kind is ReferenceKind.PATH and not is_text:
            if found.state in (State.EXISTS, State.CHANGED) and found.now:
                return self._stub(reference.text, found.now)
            if found.record:
                return self._former_path(reference, found, found.record)
            if misspelled := self._misspelled(reference, found):
                return misspelled
        return self._former_string(reference.text) or self._name(reference, found)

    # Paths

    def _former_path(self, path: Reference, found: Resolution, record: Excerpt) -> Mismatch | None:
        """Find that a commit renamed or deleted the path."""
        said, plain, commit = path.text, self.checkout.relative(path.text), record.commit
        # The end of a path may be that of any file, such as one in the user's home.
        is_exact = "/" in said and plain == record.file
        if not commit or not (is_exact or self.predates(self.claim, said, commit)):
            return None
        if self._exists_beside_note(plain):
            return None
        quotes = (CheckoutQuote(path, record.text),)
        if found.state is State.MISSING:
            has_namesake = posixpath.basename(plain) in self.paths.present.named
            can_go = self._only_describes(said) and not has_namesake
            return Mismatch(said, f"A commit deleted {record.file}.", quotes, commit, "", can_go)
        now = said.replace(plain, found.now.removeprefix(record.file.removesuffix(plain)))
        # In a drawing of a tree, a file that went to another folder would be drawn in the old one.
        stays_near = posixpath.dirname(found.now) == posixpath.dirname(record.file)
        reason = f"A commit renamed {record.file} to {found.now}."
        is_editable = stays_near or self.text[0] not in _BRANCHES
        return Mismatch(said, reason, quotes, commit, now, is_editable)

    def _exists_beside_note(self, path: str) -> bool:
        """Whether the path exists if it counts from a folder that holds the claim's own file."""
        file = (self.checkout.scope.root / self.claim.path).resolve()
        folders = PurePosixPath(self.checkout.relative(file.as_posix())).parents
        return any(f"{folder}/{path}" in self.paths.present for folder in folders)

    def _misspelled(self, path: Reference, found: Resolution) -> Mismatch | None:
        """Find a tracked path that differs from one that never was only as `.yml` from `.yaml`."""
        stem, extension = posixpath.splitext(self.checkout.relative(path.text))
        for line in found.lines:
            other, spelled = posixpath.splitext(line.text)
            if other == stem and {extension, spelled} in _SAME_EXTENSION:
                now = path.text.removesuffix(extension) + spelled
                quote = CheckoutQuote(path, line.text)
                reason = f"The project has {line.text}, and never had {path}."
                return Mismatch(path.text, reason, (quote,), None, now, is_editable=True)
        return None

    def _stub(self, said: str, path: str) -> Mismatch | None:
        """Find that the file is still there, but a commit moved its code elsewhere."""
        record = self.paths.moved_behind_stub(path) if "/" in said and "*" not in said else None
        if not record or not record.commit or not self.predates(self.claim, said, record.commit):
            return None
        moved = CheckoutQuote(Reference(ReferenceKind.PATH, record.file), record.file)
        reason = f"A commit moved the code of {path} to {record.file}, and left only a stub."
        quotes = (self._quote(record.commit), moved)
        return Mismatch(said, reason, quotes, record.commit, record.file)

    # Names

    def _name(self, reference: Reference, found: Resolution) -> Mismatch | None:
        """Find that a commit renamed or removed a name that the project itself defined."""
        said, record, commit = reference.text, found.record, found.commit
        name = said if said in found.was else re.split(r"\.|::", said)[-1].lstrip("-")
        # Without backticks, `iPhone` and `a/b/c` are only words.
        is_code = f"`{said}" in self.text or f'"{said}":' in self.text or "_" in said
        if not (record and commit and is_code and defines(name, found.was)) or said[0].isdigit():
            return None
        if name.isalpha() and name[1:].islower():  # A plain word may mean anything.
            is_whole = re.search(rf"""["']{name}["']|\b{name} *[(=:{{]""", found.was)
            if not is_whole or not self.predates(self.claim, name, commit):
                return None
        quotes = (CheckoutQuote(reference, record.text),)
        if found.state is State.RENAMED and defines(found.now, found.lines[0].text):
            reason = f"A commit renamed {name} to {found.now}."
            now = said.removesuffix(name) + found.now
            return Mismatch(said, reason, quotes, commit, now, is_editable=True)
        if self._may_be_a_dependency_now(record.file, commit):
            return None
        reason = f"A commit removed {name} from {record.file}, and no code has it now."
        return Mismatch(said, reason, quotes, commit)

    def _may_be_a_dependency_now(self, path: str, commit: Commit) -> bool:
        """Whether the commit deleted the file, and changed a manifest or imported its package."""
        if path in self.checkout.files:
            return False
        changes = [change for change in self.checkout.changes if change.commit == commit]
        added = (line for change in changes for line in self.checkout.changed_lines(change)[1])
        package = re.escape(posixpath.basename(posixpath.dirname(path)))
        is_imported = re.compile(rf"""\w\.\w+/\S*/{package}["']""").search
        return any(is_named(c.path, MANIFESTS) for c in changes) or any(map(is_imported, added))

    def _misplaced_names(self) -> Iterator[Mismatch]:
        """Yield the names that the claim puts in its one file, and that the file does not hold."""
        paths = [
            r for r, found in self.resolved.items() if r.kind is ReferenceKind.PATH and found.now
        ]
        if len(paths) != 1:
            return
        said, found = paths[0].text, self.resolved[paths[0]]
        if found.now not in self.checkout.contents or found.lines[1:]:
            return
        names = [r.text for r in self.resolved if r.kind is ReferenceKind.NAME]
        names = [name for name in names if f"`{name}" in self.text]
        if self._is_led_by(said):
            names = names or re.findall(r"(?<=\w )[A-Z][a-z]+\b", self.text)
        else:
            place = rf"(?:\(\))?` (?:is |lives )?(?:defined )?in `{re.escape(said)}"
            names = [name for name in names if re.search(re.escape(name) + place, self.text)]
        yield from self._absent(found.now, [n for n in names if re.fullmatch(r"\w{4,}", n)])

    def _absent(self, path: str, names: list[str]) -> Iterator[Mismatch]:
        """Yield each name that the file once had, or that no code has while it has the others."""
        searches = {name: Lookup(Tool.GREP, path, rf"\b{name}\b") for name in names}
        absent = [name for name in names if not _finds(searches[name], self.checkout.files[path])]
        for name in absent:
            now = self.resolved.get(Reference(ReferenceKind.NAME, name))
            search = CheckoutQuote(searches[name])
            had = (c.commit for c in self.checkout.history(path) if _finds(searches[name], c.old))
            if commit := next(had, None):
                lines = (line for line in (now.lines if now else ()) if defines(name, line.text))
                moved = (f" It is now in {x.file}." for x in lines if role(x.file) is Role.CODE)
                reason = f"A commit removed {name} from {path}.{next(moved, '')}"
                yield Mismatch(name, reason, (search, self._quote(commit)), commit)
            elif now and _is_in_no_code(now) and absent != names and re.search("[a-z][A-Z_]", name):
                yield Mismatch(name, f"{path} has no {name}, and never had.", (search,), None)

    # Tasks and versions

    def _task(self, reference: Reference, found: Resolution) -> Mismatch | None:
        """Find that a commit removed the task. It renamed it if a new task has the same body."""
        task, runner, commit = reference.text, reference.detail, found.commit
        if found.state is not State.MISSING or not found.record or not commit:
            return None
        file, removal = found.record.file, CheckoutQuote(reference, found.record.text)
        change = next(c for c in self.checkout.changes_to[file] if c.commit == commit)
        added = (line.rstrip(",") for line in self.checkout.changed_lines(change)[1])
        body = found.was.partition(task)[2].rstrip(",")
        for line in (line for line in added if terms(body) and line.endswith(body)):
            new = Reference(ReferenceKind.COMMAND, line.removesuffix(body).strip("\"'"), runner)
            if lines := self.inspector.resolve(new).lines:
                quotes = removal, CheckoutQuote(new, lines[0].text)
                reason = f"A commit renamed the task {task} to {new.text} in {file}."
                return Mismatch(task, reason, quotes, commit, new.text, self.text.count(task) == 1)
        command = re.match(rf"`?({runner} .*?{re.escape(task)})", self.text)
        can_go = bool(command and self._only_describes(command[1]))
        reason = f"A commit removed the task {task} from {file}."
        return Mismatch(task, reason, (removal,), commit, "", can_go)

    def _version(self, reference: Reference, found: Resolution) -> Mismatch | None:
        """Find that a commit changed or removed the version in use. A minimum stays true."""
        name, number, record = reference.text, reference.detail, found.record
        match = re.search(rf"{re.escape(name)}\W{{1,5}}(v?{re.escape(number)})(.*)", self.text)
        if not match or not cues.ENDS_A_MENTION.match(match[2]) or cues.BOUND.search(self.text):
            return None
        said, pattern = match[1], dependency(name)
        if record and found.state is State.MISSING and has_version(pattern, found.was, number):
            reason = f"A commit removed {name} {number} from {record.file}."
            return Mismatch(name, reason, (CheckoutQuote(reference, record.text),), found.commit)
        line = found.lines[0] if found.lines else Excerpt("")
        if not (used := pattern.search(line.text)) or has_version(pattern, line.text, number):
            return None
        for change in self.checkout.history(line.file):
            removed, _ = self.checkout.changed_lines(change)
            if any(has_version(pattern, old, number) for old in removed):
                new = ".".join(used[1].split(".")[: number.count(".") + 1])
                reason = f"A commit changed {name} from {number} to {new} in {line.file}."
                quotes, now = (CheckoutQuote(reference, line.text),), said.replace(number, new)
                is_editable = self.text.count(said) == 1
                return Mismatch(said, reason, quotes, change.commit, now, is_editable)
        return None

    # Constants

    def _former_string(self, said: str) -> Mismatch | None:
        """Find that code in the claim was the whole value of a constant."""
        is_code = f"`{said}`" in self.text and not said.isalnum()
        if not is_code or not (held := self.constants.once_holding(said)):
            return None
        return self._former_value(held[0], said, said, len({each.value for each in held}) == 1)

    def _former_numbers(self) -> Iterator[Mismatch]:
        """Yield each number that a constant once had, if the claim names it in code or in words."""
        text = self.text
        stated = [value for value in values_in(text) if value.kind in ("number", "version")]
        # "Set `LIMIT` to 5" and `LIMIT=5` choose a value, whatever the default is.
        if not stated or cues.BOUND.search(text) or cues.CHOOSES.search(text):
            return
        by_name = self.constants.by_name
        named = [by_name[r.text] for r in self.resolved if r.text in by_name]
        for value in stated:
            own = terms(f"{text} {self.note.title}{' version' * (value.kind == 'version')}")
            lead = words(text[: value.start])[-2:]
            is_stated = lead and "in" not in lead and cues.ENDS_A_MENTION.match(text, value.end)
            described = self.constants.described_by(own, lead[-1]) if is_stated else []
            for constant in (c for c in named or described if f"{c.name}=" not in text):
                is_editable = text.count(value.text) == 1
                if found := self._former_value(constant, value.key, value.text, is_editable):
                    yield found

    def _former_value(
        self, constant: Constant, old: str, said: str, is_editable: bool
    ) -> Mismatch | None:
        """Find that a commit replaced this value of the constant, which the claim spells `said`."""
        if not (commit := self.constants.replaced(constant, old)):
            return None
        line = self.constants.line(constant)
        if constant.value not in line.text.replace("_", "") + line.text:  # It is a masked secret.
            return None
        quotes = (CheckoutQuote(lines_around(self.checkout, [line], 0), line.text),)
        reason = f"A commit changed {constant.name} from {old} to {constant.value}."
        now = said.replace(",", "").replace(old, constant.value)
        return Mismatch(said, reason, quotes, commit, now, is_editable)

    # The claim's form

    def _is_led_by(self, said: str) -> bool:
        """Whether the claim is an entry of a list or a tree: the thing, then what it is."""
        lead = rf"[ {_BRANCHES}|*`]*{re.escape(said)}[`*]*(?:\s*$|:\s|\s+[-–—#|]+\s)"
        return bool(re.match(lead, self.text))

    def _only_describes(self, said: str) -> bool:
        """Whether the claim only describes the thing, so that nothing else is lost with it."""
        is_line = self.note.text.startswith("```") or len(self.note.body_claims) == 1
        is_entry = self._is_led_by(said) and self.claim.part is Part.BODY and not self.note.is_file
        says_more = len(self.resolved) > 1 or cues.MAY_BE_A_RULE.search(self.text)
        return is_line and is_entry and not says_more

    def _quote(self, commit: Commit) -> CheckoutQuote:
        return CheckoutQuote(commit_query(commit.id), self.checkout.record(commit).text)


def _is_in_no_code(found: Resolution) -> bool:
    in_prose = any(role(line.file) > Role.TEST or is_comment(line.text) for line in found.lines)
    return found.state is State.MISSING or in_prose


def _finds(search: Lookup, version: FileVersion | None) -> bool:
    return search.matches(to_text((version and version.read()) or b"", "replace"))
