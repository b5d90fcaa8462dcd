from consolidation.api.views.overview import *  # noqa: F403  # MOVED
