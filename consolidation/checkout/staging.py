"""See what is staged as if it were committed, without writing to the repository."""

import os
from dataclasses import replace
from pathlib import Path

import pygit2

from consolidation.checkout.repository import Repository


def with_staged(repository: Repository, scratch: Path) -> Repository:
    """The repository at a commit of its index, whose new objects are kept in `scratch`."""
    git, head = repository.git, repository.head
    named = os.environ.get("GIT_INDEX_FILE")  # `git commit -a` gives its hooks another index.
    index = pygit2.Index(named) if named else git.index
    if not len(index) or index.conflicts:
        return repository
    objects = pygit2.Odb(str(scratch))
    objects.add_disk_alternate(str(repository.common / "objects"))
    git.set_odb(objects)
    if (tree := index.write_tree(git)) == head.tree_id:
        return repository
    author = pygit2.Signature("dream", "dream@localhost")
    staged = git.create_commit(None, author, author, "Staged changes", tree, [head.id])
    return replace(repository, head=git[staged].peel(pygit2.Commit))
