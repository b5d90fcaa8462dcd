from consolidation.api.editing.editable import editable_texts as passages  # noqa: F401  # MOVED
from consolidation.api.editing.edits import (
    amend,  # noqa: F401  # MOVED
    delete_note,  # noqa: F401  # MOVED
    edit_note,  # noqa: F401  # MOVED
)
from consolidation.api.editing.edits import apply_draft as commit  # noqa: F401  # MOVED
