from consolidation.checkout.names import Resolution  # noqa: F401, I001  # MOVED
from consolidation.checkout.names import State  # noqa: F401  # MOVED
