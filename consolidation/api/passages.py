from consolidation.api.display import masked  # noqa: F401  # MOVED
from consolidation.api.editing.editable import EditableText as Passage  # noqa: F401  # MOVED
from consolidation.api.editing.editable import editable_texts as passages  # noqa: F401  # MOVED
