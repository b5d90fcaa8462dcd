from consolidation.api.review import apply_through as accept  # noqa: F401  # MOVED
from consolidation.api.review import reopen  # noqa: F401  # MOVED
from consolidation.api.views.cards import PAGE_SIZE  # noqa: F401  # MOVED
from consolidation.api.views.cards import card_of as card  # noqa: F401  # MOVED
from consolidation.api.views.cards import cards_of as cards  # noqa: F401  # MOVED
from consolidation.api.views.cards import history_cards as history  # noqa: F401  # MOVED
from consolidation.api.views.cards import inbox_cards as pending  # noqa: F401  # MOVED
