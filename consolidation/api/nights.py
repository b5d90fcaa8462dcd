from consolidation.api.status import PastNight  # noqa: F401  # MOVED
from consolidation.api.status import past_nights as nights  # noqa: F401  # MOVED
