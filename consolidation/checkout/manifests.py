from consolidation.checkout.names import MANIFESTS  # noqa: F401, I001  # MOVED
from consolidation.checkout.names import dependency  # noqa: F401  # MOVED
from consolidation.checkout.names import has_version  # noqa: F401  # MOVED
from consolidation.checkout.names import is_named  # noqa: F401  # MOVED
