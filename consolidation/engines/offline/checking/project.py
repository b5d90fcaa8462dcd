"""What git's own record proves about a claim. Mere absence proves nothing."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

from consolidation.changes.model import Verdict
from consolidation.checkout.constants import Constant
from consolidation.checkout.lookups import Lookup, Tool
from consolidation.checkout.manifests import MANIFESTS, dependency, has_version, is_named
from consolidation.checkout.names import MOST_VERSIONS, changed_lines, defines, whole_word
from consolidation.checkout.queries import Inspector, commit_query, lines_around
from consolidation.checkout.references import MOST_REFERENCES, Kind, Reference, references_in
from consolidation.checkout.repository import Commit, Version
from consolidation.checkout.resolution import Resolution, State
from consolidation.checkout.roles import Role, is_comment, role
from consolidation.engines.offline.checking import cues
from consolidation.engines.offline.checking.values import values_in
from consolidation.memory.dates import dates_in
from consolidation.memory.notes import Claim, Note, Part
from consolidation.text.words import terms, words
from consolidation.verify.findings import CheckoutQuote, Finding

_TREE = " │├└─|"
_MAJOR = re.compile(r"\b([A-Za-z][\w-]{2,}) (\d\d?)(?=[,)]|\.?$| [(+|])")
_SAME_EXTENSION = ({".yml", ".yaml"}, {".jpg", ".jpeg"}, {".htm", ".html"})

Predates = Callable[[Claim, str, Commit], bool]
"""Tells whether a claim's file said these words before the commit was made."""


@dataclass(frozen=True)
class Fault:
    """Something that a claim says, and that the checkout shows to be false."""

    said: str
    reason: str
    quotes: tuple[CheckoutQuote, ...]
    commit: Commit | None
    now: str = ""
    """What is right in place of `said`, if that is known."""
    is_editable: bool = False
    """`now` can stand in its place. With no `now`, the claim only described it, and can go."""


def faults(
    inspector: Inspector, claims: Sequence[tuple[Note, Claim]], predates: Predates
) -> Iterator[tuple[Claim, list[Fault]]]:
    """A daily log is history, and is not held against the present."""
    current = [pair for pair in claims if inspector.checkout and not dates_in(pair[0].path)]
    inspector.resolver.resolve(r for _, claim in current for r in _references(claim.text))
    for note, claim in current:
        if found := _ClaimCheck(inspector, note, claim, predates).faults():
            yield claim, found


def finding(claim: Claim, found: Sequence[Fault]) -> Finding:
    """An edit if each of the claim's faults allows one, and otherwise a flag."""
    new = claim.text
    for fault in found:
        whole = rf"(?<![\w./-]){re.escape(fault.said)}(?![\w/-]|\.\w)"
        new = re.sub(whole, fault.now.replace("\\", r"\\"), new) if fault.now else ""
    is_edit = all(fault.is_editable for fault in found) and new != claim.text
    return Finding(
        claim,
        Verdict.OUTDATED if any(fault.commit for fault in found) else Verdict.WRONG,
        " ".join(dict.fromkeys(fault.reason for fault in found)),
        replacement=new if is_edit else None,
        lines=tuple(quote for fault in found for quote in fault.quotes),
    )


@dataclass(frozen=True)
class _ClaimCheck:
    inspector: Inspector
    note: Note
    claim: Claim
    predates: Predates

    def faults(self) -> list[Fault]:
        found = [*filter(None, map(self._of_reference, self._table)), *self._former_numbers()]
        found += self._missing_from_file()
        first = {fault.said: fault for fault in reversed(found) if self._is_asserted(fault)}
        return [self._tempered(fault) for fault in reversed(first.values())]

    @cached_property
    def _table(self) -> dict[Reference, Resolution]:
        return self.inspector.resolver.resolve(_references(self.claim.text))

    @property
    def _place(self) -> str:
        """The claim's file as the project names it, or nothing if it lies elsewhere."""
        checkout = self.inspector.checkout
        path = checkout.relative((checkout.scope.root / self.claim.path).resolve().as_posix())
        return "" if path.startswith("/") else path

    def _is_asserted(self, fault: Fault) -> bool:
        """It is not, if the claim tells of the past, warns against it or has the new value too."""
        before, _, after = self.claim.text.partition(fault.said)
        prose = re.sub(r"`[^`]*`", " ", before + re.split(r"[,;] ", after)[0])
        has_both = bool(fault.now) and bool(whole_word(fault.now).search(f"{before} {after}"))
        is_denied = cues.NEGATION.search(re.split(r"[,;] ", before)[-1])
        is_unreal = cues.NOT_CURRENT.search(prose) or cues.EXAMPLE.search(before)
        is_event = self.claim.text.startswith("On ") and dates_in(self.claim.text[:25])
        return not (has_both or is_denied or is_unreal or is_event)

    def _tempered(self, fault: Fault) -> Fault:
        """A claim that is dated, or was written after the change, may be telling its story."""
        is_later = fault.commit and not self.predates(self.claim, fault.said, fault.commit)
        is_dated = self.note.dated or dates_in(self.claim.text)
        return replace(fault, is_editable=False) if is_later or is_dated else fault

    def _of_reference(self, reference: Reference) -> Fault | None:
        found = self._table[reference]
        if found.state is State.UNKNOWN or f"{reference.text}*" in self.claim.text:
            return None
        if reference.kind is Kind.VERSION:
            return self._version(reference, found)
        if reference.kind is Kind.COMMAND:
            return self._task(reference, found)
        is_file = (
            reference.kind is Kind.PATH
            and not found.was
            and not any(line.line for line in found.lines)
        )
        if is_file and (fault := self._path(reference, found)):
            return fault
        if is_file and found.now:
            return None
        return self._former_text(reference) or self._name(reference, found)

    def _path(self, reference: Reference, found: Resolution) -> Fault | None:
        said, checkout = reference.text, self.inspector.checkout
        if found.state in (State.EXISTS, State.CHANGED):
            return self._stub(said, found.now) if found.now and "*" not in said else None
        if not (record := found.record) or not record.commit:
            return self._misspelled(reference, found)
        path, quotes = checkout.relative(said), (CheckoutQuote(reference, record.text),)
        # The end of a path may be that of any file, such as one in the user's home.
        is_exact = "/" in said and path == record.file
        if not is_exact and not self.predates(self.claim, said, record.commit):
            return None
        # In a file of a subfolder, the path may count from there.
        present = self.inspector.resolver.paths.present
        if any(f"{folder}/{path}" in present for folder in PurePosixPath(self._place).parents):
            return None
        if found.state is State.MISSING:
            has_namesake = posixpath.basename(path) in self.inspector.resolver.paths.present.named
            can_go = self._only_describes(said) and not has_namesake
            return Fault(
                said, f"A commit deleted {record.file}.", quotes, record.commit, "", can_go
            )
        above = record.file.removesuffix(path)
        stays_near = posixpath.dirname(found.now) == posixpath.dirname(record.file)
        now = found.now.removeprefix(above)
        is_drawn = self.claim.text[0] in _TREE.strip(" |")
        is_editable = stays_near or not is_drawn
        reason = f"A commit renamed {record.file} to {found.now}."
        return Fault(said, reason, quotes, record.commit, said.replace(path, now), is_editable)

    def _misspelled(self, reference: Reference, found: Resolution) -> Fault | None:
        """A path that never was, beside one that differs only in how its extension is spelled."""
        stem, extension = posixpath.splitext(self.inspector.checkout.relative(reference.text))
        for line in found.lines:
            other, spelled = posixpath.splitext(line.text)
            if other == stem and {extension, spelled} in _SAME_EXTENSION:
                now = reference.text.removesuffix(extension) + spelled
                reason = f"The project has {line.text}, and never had {reference}."
                return Fault(
                    reference.text, reason, (CheckoutQuote(reference, line.text),), None, now, True
                )
        return None

    def _stub(self, said: str, path: str) -> Fault | None:
        record = self.inspector.resolver.paths.moved_behind_stub(path) if "/" in said else None
        if not record or not record.commit or not self.predates(self.claim, said, record.commit):
            return None
        moved = Reference(Kind.PATH, record.file)
        quotes = (self._quote_of(record.commit), CheckoutQuote(moved, record.file))
        reason = f"A commit moved the code of {path} to {record.file}, and left only a stub."
        return Fault(said, reason, quotes, record.commit, record.file)

    def _name(self, reference: Reference, found: Resolution) -> Fault | None:
        """Only a name that the project itself defined counts, and not a library's."""
        said = re.split(r"\.|::", reference.text)[-1]
        said = reference.text if reference.text in found.was else said.lstrip("-")
        if not (found.record and found.was and defines(said, found.was)):
            return None
        if not self._is_code(reference) or not found.commit:
            return None
        is_word = said.isalpha() and said[1:].islower()  # A plain word may mean anything.
        is_whole = (
            re.search(rf"""["']{said}["']|\b{said} *[(=:{{]""", found.was) if is_word else True
        )
        if not is_whole or (is_word and not self.predates(self.claim, said, found.commit)):
            return None
        quotes = (CheckoutQuote(reference, found.record.text),)
        if found.state is State.RENAMED and defines(found.now, found.lines[0].text):
            now = reference.text.removesuffix(said) + found.now
            reason = f"A commit renamed {said} to {found.now}."
            return Fault(reference.text, reason, quotes, found.commit, now, True)
        if self._may_be_extracted(found.record.file, found.commit):
            return None
        reason = f"A commit removed {said} from {found.record.file}, and no code has it now."
        return Fault(reference.text, reason, quotes, found.commit)

    def _task(self, reference: Reference, found: Resolution) -> Fault | None:
        if found.state is not State.MISSING or not found.record or not found.commit:
            return None
        checkout, task, file = self.inspector.checkout, reference.text, found.record.file
        quotes: tuple[CheckoutQuote, ...] = (CheckoutQuote(reference, found.record.text),)
        change = next(c for c in checkout.changes_to[file] if c.commit == found.commit)
        body = found.was.partition(task)[2].rstrip(",")
        for line in changed_lines(checkout, change)[1] if terms(body) else ():
            heir = Reference(
                Kind.COMMAND, line.rstrip(",").removesuffix(body).strip("\"'"), reference.detail
            )
            if line.rstrip(",").endswith(body) and (lines := self.inspector.resolve(heir).lines):
                quotes += (CheckoutQuote(heir, lines[0].text),)
                reason = f"A commit renamed the task {task} to {heir.text} in {file}."
                return Fault(
                    task, reason, quotes, found.commit, heir.text, self.claim.text.count(task) == 1
                )
        reason = f"A commit removed the task {task} from {file}."
        command = re.match(rf"`?({reference.detail} .*?{re.escape(task)})", self.claim.text)
        can_go = bool(command and self._only_describes(command[1]))
        return Fault(task, reason, quotes, found.commit, "", can_go)

    def _version(self, reference: Reference, found: Resolution) -> Fault | None:
        """Only where the claim says what is in use. A minimum is still true after a bump."""
        name, number, text = reference.text, reference.detail, self.claim.text
        said = re.search(rf"{re.escape(name)}\W{{1,5}}(v?{re.escape(number)})(.*)", text)
        if not said or not cues.ENDS_A_MENTION.match(said[2]) or cues.BOUND.search(text):
            return None
        pattern, checkout = dependency(name), self.inspector.checkout
        if (
            found.record
            and found.state is State.MISSING
            and has_version(pattern, found.was, number)
        ):
            quotes = (CheckoutQuote(reference, found.record.text),)
            reason = f"A commit removed {name} {number} from {found.record.file}."
            return Fault(name, reason, quotes, found.commit)
        for line in found.lines:
            used = pattern.search(line.text)
            if not used or has_version(pattern, line.text, number):
                continue
            for change in checkout.changes_to.get(line.file, [])[:MOST_VERSIONS]:
                if any(
                    has_version(pattern, old, number) for old in changed_lines(checkout, change)[0]
                ):
                    now = ".".join(used[1].split(".")[: number.count(".") + 1])
                    quotes = (CheckoutQuote(reference, line.text),)
                    reason = f"A commit changed {name} from {number} to {now} in {line.file}."
                    now = said[1].replace(number, now)
                    return Fault(
                        said[1], reason, quotes, change.commit, now, text.count(said[1]) == 1
                    )
        return None

    def _former_text(self, reference: Reference) -> Fault | None:
        """Code in the claim that was the whole value of a constant."""
        said, constants = reference.text, self.inspector.resolver.constants
        if f"`{said}`" not in self.claim.text or said.isalnum():
            return None
        held = constants.once_holding(said)
        if not held:
            return None
        return self._former(held[0], said, said, len({constant.value for constant in held}) == 1)

    def _former_numbers(self) -> Iterator[Fault]:
        """A value that a constant once had, where the claim names it in code or in its words."""
        text, constants = self.claim.text, self.inspector.resolver.constants
        stated = [v for v in values_in(text) if v.kind in ("number", "version")]
        if not stated or cues.BOUND.search(text):
            return
        named = [constants.by_name[r.text] for r in self._table if r.text in constants.by_name]
        for value in stated:
            own = terms(f"{text} {self.note.title}{' version' * (value.kind == 'version')}")
            lead = words(text[: value.start])[-2:]
            is_stated = cues.ENDS_A_MENTION.match(text, value.end) and "in" not in lead
            spelled = constants.numbers_within(own, "".join(lead[-1:])) if is_stated else []
            for constant in named or spelled:
                # `LIMIT=5` and "set `LIMIT` to 5" choose a value, whatever the default is.
                if f"{constant.name}=" in text or cues.CHOOSES.search(text):
                    continue
                is_editable = text.count(value.text) == 1
                if fault := self._former(constant, value.key, value.text, is_editable):
                    yield fault

    def _former(self, constant: Constant, old: str, said: str, is_editable: bool) -> Fault | None:
        constants = self.inspector.resolver.constants
        if not (commit := constants.replaced(constant, old)):
            return None
        line = constants.line(constant)
        if constant.value not in line.text.replace("_", "") + line.text:  # It is masked.
            return None
        quotes = (CheckoutQuote(lines_around(self.inspector.checkout, [line], 0), line.text),)
        reason = f"A commit changed {constant.name} from {old} to {constant.value}."
        now = said.replace(",", "").replace(old, constant.value)
        return Fault(said, reason, quotes, commit, now, is_editable)

    def _missing_from_file(self) -> Iterator[Fault]:
        """Names that the claim puts in one file, and that the file does not hold."""
        checkout, text = self.inspector.checkout, self.claim.text
        paths = {r: found for r, found in self._table.items() if r.kind is Kind.PATH and found.now}
        for reference, found in paths.items() if len(paths) == 1 else ():
            if found.now not in checkout.contents or found.lines[1:]:
                continue
            names = [r.text for r in self._table if r.kind is Kind.NAME and f"`{r.text}" in text]
            if self._is_led_by(reference.text):
                names += [] if names else re.findall(r"(?<=\w )[A-Z][a-z]+\b", text)
            else:
                place = rf"(?:\(\))?` (?:is |lives )?(?:defined )?in `{re.escape(reference.text)}"
                names = [name for name in names if re.search(re.escape(name) + place, text)]
            yield from self._absent(found.now, [n for n in names if re.fullmatch(r"\w{4,}", n)])

    def _absent(self, path: str, names: list[str]) -> Iterator[Fault]:
        """Each was in the file once, or is in no code at all while the claim's others are there."""
        checkout = self.inspector.checkout
        searches = {name: Lookup(Tool.GREP, path, rf"\b{name}\b") for name in names}
        content = _text(checkout.files[path])
        absent = [name for name in names if not searches[name].matches(content)]
        for name in absent:
            search, now = CheckoutQuote(searches[name]), self._table.get(Reference(Kind.NAME, name))
            lines = now.lines if now else ()
            homes = [
                line.file
                for line in lines
                if defines(name, line.text) and role(line.file) is Role.CODE
            ]
            changes = checkout.changes_to.get(path, [])[:MOST_VERSIONS]
            had = (c for c in changes if searches[name].matches(_text(c.old)))
            if change := next(had, None):
                moved = f" It is now in {homes[0]}." if homes else ""
                reason = f"A commit removed {name} from {path}.{moved}"
                yield Fault(name, reason, (search, self._quote_of(change.commit)), change.commit)
            elif (
                now and not _is_in_code(now) and absent != names and re.search("[a-z][A-Z_]", name)
            ):
                yield Fault(name, f"{path} has no {name}, and never had.", (search,), None)

    def _may_be_extracted(self, path: str, commit: Commit) -> bool:
        """A deleted file may live on in a dependency that its commit adds or imports."""
        checkout, package = self.inspector.checkout, posixpath.basename(posixpath.dirname(path))
        changes = [c for c in checkout.changes if c.commit == commit and path not in checkout.files]
        added = (line for change in changes for line in changed_lines(checkout, change)[1])
        is_imported = re.compile(rf"""\w\.\w+/\S*/{re.escape(package)}["']""").search
        return any(is_named(c.path, MANIFESTS) for c in changes) or any(map(is_imported, added))

    def _quote_of(self, commit: Commit) -> CheckoutQuote:
        return CheckoutQuote(commit_query(commit.id), self.inspector.checkout.record(commit).text)

    def _is_code(self, reference: Reference) -> bool:
        """Without backticks, `iPhone` and `a/b/c` are only words."""
        name, text = reference.text, self.claim.text
        return not name[0].isdigit() and (f"`{name}" in text or f'"{name}":' in text or "_" in name)

    def _is_led_by(self, said: str) -> bool:
        """Whether the claim is an entry of a list or a tree: the thing, then what it is."""
        lead = rf"[{_TREE}*`]*{re.escape(said)}[`*]*(?:\s*$|:\s|\s+[-–—#|]+\s)"
        return bool(re.match(lead, self.claim.text))

    def _only_describes(self, said: str) -> bool:
        """Whether nothing else would be lost with the claim."""
        text, body = self.claim.text, self.note.body_claims
        is_line = self.note.text.startswith("```") or len(body) == 1
        is_entry = self._is_led_by(said) and self.claim.part is Part.BODY and not self.note.is_file
        return is_line and is_entry and len(self._table) == 1 and not cues.RULE.search(text)


def _references(claim: str) -> list[Reference]:
    """Also each name before a whole number, which only a manifest can show to be a version."""
    majors = (Reference(Kind.VERSION, *pair) for pair in _MAJOR.findall(claim[:2000]))
    return list(dict.fromkeys([*references_in(claim), *majors]))[:MOST_REFERENCES]


def _is_in_code(found: Resolution) -> bool:
    in_prose = any(role(line.file) > Role.TEST or is_comment(line.text) for line in found.lines)
    return found.state is not State.MISSING and not in_prose


def _text(version: Version | None) -> str:
    return ((version and version.read()) or b"").decode(errors="replace")
