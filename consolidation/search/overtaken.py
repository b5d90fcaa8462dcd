from consolidation.search.corrections import CorrectedClaim as Correction  # noqa: F401  # MOVED
from consolidation.search.corrections import CorrectionMatcher as Corrections  # noqa: F401  # MOVED
