"""Date the lines of a note file by `git blame`."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import pygit2

from consolidation.checkout.repository import UNREADABLE, NoRepositoryError, Repository
from consolidation.text.decoding import to_text


def line_dates(file: Path) -> dict[str, datetime]:
    """Return when each committed line was written, by the line's stripped text.

    Lines of a shallow clone's first commit are left out, since they may be much older than it.
    """
    dates: dict[str, datetime] = {}
    with suppress(NoRepositoryError, *UNREADABLE):
        repository = Repository.open(file.parent)
        git, path = repository.git, f"{repository.inside}/{file.name}".lstrip("/")
        data = repository.head.tree[path].peel(pygit2.Blob).data
        lines = to_text(data, "replace").split("\n")
        for hunk in git.blame(path):
            commit = git[hunk.final_commit_id].peel(pygit2.Commit)
            if commit.parent_ids or not git.is_shallow:
                time = datetime.fromtimestamp(commit.author.time, UTC)
                start = hunk.final_start_line_number - 1
                for line in map(str.strip, lines[start : start + hunk.lines_in_hunk]):
                    dates[line] = max(time, dates.get(line, time))
    return dates
