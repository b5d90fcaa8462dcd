"""Run the stages that make the list, and look at what they leave."""

from consolidation.api import night
from consolidation.focus import Focus
from consolidation.text.markdown import links
from consolidation.text.shortening import estimate_tokens


def run(scope, apply="all", stages=("repair", "promote"), **options):
    """Ingest any transcripts first."""
    scope = scope.with_options(apply=apply, meaning=False, **options)
    if any(file for folder in scope.transcripts for file in folder.iterdir()):
        night.run(scope, Focus(stages=("ingest",)))
    return night.run(scope, Focus(stages=stages))


def read(scope, path="MEMORY.md"):
    return (scope.root / path).read_text("utf-8")


def tokens(scope):
    return estimate_tokens(read(scope))


def unlist(scope):
    """Leave the notes with no index."""
    (scope.memory / "MEMORY.md").unlink()


def all_text(scope):
    """Of every file that is no page."""
    files = sorted(path for path in scope.memory.rglob("*.md") if "wiki" not in path.parts)
    return "\n".join(path.read_text("utf-8") for path in files)


def reached(scope, steps=3):
    """The files that links lead to from the list. None of those links may be broken."""
    found = {"MEMORY.md"}
    for _ in range(steps):
        found |= {link.target for path in found for link in links(read(scope, path), path)}
    assert [path for path in found if not (scope.memory / path).exists()] == []
    return found
