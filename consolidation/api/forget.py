from consolidation.api.forgetting.erasure import (
    finish_forgetting,  # noqa: F401  # MOVED
    forget,  # noqa: F401  # MOVED
)
from consolidation.api.forgetting.journal import Forgetting  # noqa: F401  # MOVED
from consolidation.api.forgetting.plan import plan_forgetting  # noqa: F401  # MOVED
