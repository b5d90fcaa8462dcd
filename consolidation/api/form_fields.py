from consolidation.api.views.form_fields import change_fields as card  # noqa: F401  # MOVED
from consolidation.api.views.form_fields import changed_lines  # noqa: F401  # MOVED
