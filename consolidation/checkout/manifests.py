"""Resolve a runner's task, or a dependency's version, in the files that define them."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache

from consolidation.checkout.files import LONGEST_LINE, Checkout, Excerpt
from consolidation.checkout.names import changed_lines, defined
from consolidation.checkout.references import TASK_FILES
from consolidation.checkout.resolution import Resolution, State
from consolidation.checkout.roles import Role, is_comment, role

MANIFESTS = (
    r"package\.json|Cargo\.toml|go\.mod|pyproject\.toml|requirements.*\.txt|setup\.(?:py|cfg)"
    r"|Gemfile|.*\.gemspec|composer\.json|pom\.xml|build\.gradle(?:\.kts)?|.*\.versions\.toml"
    r"|mix\.exs|pubspec\.yaml|.*\.csproj|Package\.swift|\.tool-versions|\.?mise\.toml|Dockerfile"
)


def resolve_task(checkout: Checkout, runner: str, task: str) -> Resolution:
    name = re.escape(task)
    pattern = re.compile(
        rf"""^[\s{{]*(?:\[tasks\.|task :|"scripts":\s*\{{.*?)?["'@]?{name}["']?"""
        r"""(?:\]|\s*:(?!=|\w)|\s*=|\s+[\w *+='"$]*:(?!=)|\s+do\b)"""
    )
    return _resolve(checkout, TASK_FILES[runner], task.lower(), pattern, "")


def resolve_version(checkout: Checkout, name: str, number: str) -> Resolution:
    return _resolve(checkout, MANIFESTS, name.lower(), dependency(name), number)


def dependency(name: str) -> re.Pattern[str]:
    """Matches a manifest's line for the dependency, and captures its version."""
    named = rf"(?<![\w./-]){re.escape(name)}(?![\w./-])|/{re.escape(name)}(?:/v\d+)?(?=\s+v\d)"
    return re.compile(rf"(?:{named})\W\D{{0,30}}(\d+(?:\.\d+)*)", re.IGNORECASE)


def has_version(pattern: re.Pattern[str], line: str, number: str) -> bool:
    """Whether the line gives that version, or a more exact one: 0.20.4 is 0.20."""
    found = pattern.search(line[:2000])
    return bool(found and f"{found[1]}.".startswith(f"{number}."))


@cache
def is_named(path: str, names: str) -> bool:
    return bool(re.fullmatch(names, posixpath.basename(path))) and role(path) is Role.CODE


def _resolve(
    checkout: Checkout, names: str, word: str, pattern: re.Pattern[str], number: str
) -> Resolution:
    """`word` is in every line that the pattern matches, in lower case."""
    paths = [path for path in checkout.contents if is_named(path, names)]
    holding = (path for path in paths if word.encode() in checkout.contents[path].lower())
    if lines := list(_matching(checkout, sorted(holding, key=len), pattern)):
        agreeing = [line for line in lines if number and has_version(pattern, line.text, number)]
        return defined(checkout, pattern, (agreeing or lines)[0])
    for change in checkout.changes:
        old = change.old.read() if change.old and is_named(change.path, names) else None
        if (
            old
            and word.encode() in old.lower()
            and (not change.new or change.new.read() is not None)
        ):
            for line in filter(pattern.search, changed_lines(checkout, change)[0]):
                did = f"removed from {change.path}: {line[:LONGEST_LINE]}"
                record = checkout.record(change.commit, did, change.path)
                return Resolution(State.MISSING, record=record, was=line)
    return Resolution(State.MISSING if paths else State.UNKNOWN)


def _matching(checkout: Checkout, paths: list[str], pattern: re.Pattern[str]) -> Iterator[Excerpt]:
    for path in paths:
        for number, line in enumerate(checkout.current_lines(path), 1):
            if (match := pattern.search(line[:2000])) and not is_comment(line):
                yield checkout.excerpt(path, number, match.start())
