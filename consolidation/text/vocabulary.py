from consolidation.text.numbers import NUMBER_WORDS as NUMBER_WORDS  # MOVED
from consolidation.text.senses import sense as sense  # MOVED
from consolidation.text.wordlists import KIND_OF as KIND_OF  # MOVED
from consolidation.text.wordlists import OPPOSITES as OPPOSITES  # MOVED
from consolidation.text.wordlists import OPPOSITES_IN_PLACE as OPPOSITES_IN_PLACE  # MOVED
