"""Resolve a runner's task, or a dependency's version, in the files that define them."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache

from consolidation.checkout.files import Checkout, Excerpt
from consolidation.checkout.names import resolve_line
from consolidation.checkout.references import TASK_FILES
from consolidation.checkout.resolution import Resolution, State, removed_by
from consolidation.checkout.roles import Role, is_comment, role

MANIFESTS = (
    r"package\.json|Cargo\.toml|go\.mod|pyproject\.toml|requirements.*\.txt|setup\.(?:py|cfg)"
    r"|Gemfile|.*\.gemspec|composer\.json|pom\.xml|build\.gradle(?:\.kts)?|.*\.versions\.toml"
    r"|mix\.exs|pubspec\.yaml|.*\.csproj|Package\.swift|\.tool-versions|\.?mise\.toml|Dockerfile"
)
LONGEST_SEARCHED = 2000
"""The characters of a manifest's line that are searched."""


def resolve_task(checkout: Checkout, runner: str, task: str) -> Resolution:
    """Resolve a task in the files of its runner, such as `lint` in those of `npm`."""
    name = re.escape(task)
    pattern = re.compile(
        rf"""^[\s{{]*(?:\[tasks\.|task :|"scripts":\s*\{{.*?)?["'@]?{name}["']?"""
        r"""(?:\]|\s*:(?!=|\w)|\s*=|\s+[\w *+='"$]*:(?!=)|\s+do\b)"""
    )
    return _resolve(checkout, TASK_FILES[runner], task.lower(), pattern, "")


def resolve_version(checkout: Checkout, name: str, number: str) -> Resolution:
    """Resolve a dependency in the manifests, preferring a line that gives this version."""
    return _resolve(checkout, MANIFESTS, name.lower(), dependency(name), number)


def dependency(name: str) -> re.Pattern[str]:
    """Return a pattern for a dependency's line in a manifest, which captures its version."""
    named = rf"(?<![\w./-]){re.escape(name)}(?![\w./-])|/{re.escape(name)}(?:/v\d+)?(?=\s+v\d)"
    return re.compile(rf"(?:{named})\W\D{{0,30}}(\d+(?:\.\d+)*)", re.IGNORECASE)


def has_version(pattern: re.Pattern[str], line: str, number: str) -> bool:
    """Whether the line gives that version, or a more exact one: 0.20.4 is 0.20."""
    found = pattern.search(line[:LONGEST_SEARCHED])
    return bool(found and f"{found[1]}.".startswith(f"{number}."))


@cache
def is_named(path: str, names: str) -> bool:
    """Whether the file is the project's own, and its name matches the pattern `names`."""
    return bool(re.fullmatch(names, posixpath.basename(path))) and role(path) is Role.CODE


def _resolve(
    checkout: Checkout, names: str, word: str, pattern: re.Pattern[str], number: str
) -> Resolution:
    """Find the pattern in the files with these names, or the commit that removed it from one.

    Only files that hold `word`, in any case, are searched.
    """
    paths = [path for path in checkout.contents if is_named(path, names)]
    holding = (path for path in paths if word.encode() in checkout.contents[path].lower())
    if lines := list(_matching(checkout, sorted(holding, key=len), pattern)):
        agreeing = [line for line in lines if number and has_version(pattern, line.text, number)]
        return resolve_line(checkout, pattern, (agreeing or lines)[0])
    for change in checkout.changes:
        versions = change.read() if is_named(change.path, names) else None
        if versions and word.encode() in versions[0].lower():
            for line in filter(pattern.search, checkout.changed_lines(change)[0]):
                return removed_by(checkout, change, line)
    return Resolution(State.MISSING if paths else State.UNKNOWN)


def _matching(checkout: Checkout, paths: list[str], pattern: re.Pattern[str]) -> Iterator[Excerpt]:
    for path in paths:
        for number, line in enumerate(checkout.current_lines(path), 1):
            if (match := pattern.search(line[:LONGEST_SEARCHED])) and not is_comment(line):
                yield checkout.excerpt(path, number, match.start())
