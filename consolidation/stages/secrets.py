"""Tell the user of secrets in their notes. Removing one is their decision."""

from consolidation.engines.desk import Desk


def report_secrets(desk: Desk) -> None:
    for path, document in desk.memory.documents.items():
        if number := document.secret_line:
            desk.tally.problem(
                path,
                f"Line {number} holds what looks like a secret. It is masked in requests and "
                "diffs, but your agent can read it. Remove it from the note.",
            )
