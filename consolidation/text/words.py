from consolidation.text.hashing import digest as digest  # MOVED
from consolidation.text.hashing import normal as normal  # MOVED
from consolidation.text.phrases import phrase_pattern as phrase_pattern  # MOVED
from consolidation.text.phrases import smallest_edit as smallest_edit  # MOVED
from consolidation.text.sentences import first_sentence as first_sentence  # MOVED
from consolidation.text.sentences import sentences as sentences  # MOVED
from consolidation.text.similarity import is_reordered as is_reordered  # MOVED
from consolidation.text.token_counts import estimate_tokens as estimate_tokens  # MOVED
from consolidation.text.tokens import GENERIC_TERMS as FRAMING  # noqa: F401  # MOVED
from consolidation.text.tokens import is_literal as is_literal  # MOVED
from consolidation.text.tokens import literals as literals  # MOVED
from consolidation.text.tokens import stem as stem  # MOVED
from consolidation.text.tokens import terms as terms  # MOVED
from consolidation.text.tokens import tokens as tokens  # MOVED
from consolidation.text.tokens import words as words  # MOVED
from consolidation.text.wordlists import IRREGULAR as IRREGULAR  # MOVED
from consolidation.text.wordlists import NEGATIONS as NEGATIONS  # MOVED
from consolidation.text.wordlists import STOP_WORDS as STOP_WORDS  # MOVED
