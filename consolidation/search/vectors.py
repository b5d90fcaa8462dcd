from consolidation.search.model import Vectors as Vectors  # MOVED
