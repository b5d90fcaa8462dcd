from consolidation.search.model import Vectors as Vectors  # noqa: F401  # MOVED
