"""Tell the user of secrets in their notes. Removing one is their decision."""

from consolidation.engines.desk import Desk
from consolidation.transcripts.redaction import redact


def report_secrets(desk: Desk) -> None:
    for path, document in desk.memory.documents.items():
        masked = redact(document.text, desk.scope.options.redact)
        if masked != document.text:
            lines = zip(document.text.split("\n"), masked.split("\n"), strict=False)
            number = next(n for n, (line, shown) in enumerate(lines, 1) if line != shown)
            desk.tally.problem(
                path,
                f"Line {number} holds what looks like a secret. It is masked in requests and "
                "diffs, but your agent can read it. Remove it from the note.",
            )
