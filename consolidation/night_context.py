"""What the stages and the engine of one run work with."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from consolidation.checkout.files import open_checkout
from consolidation.checkout.queries import Inspector
from consolidation.focus import Focus
from consolidation.memory import Memory, load_memory
from consolidation.memory.hosts.instructions import with_loaded
from consolidation.scope import Scope
from consolidation.store import erasing
from consolidation.store.database import open_store
from consolidation.tally import Tally

if TYPE_CHECKING:
    from consolidation.search.embeddings import Embedder
    from consolidation.search.events import EventSearch


@dataclass
class NightContext:
    scope: Scope
    run: str
    tally: Tally = field(default_factory=Tally)
    focus: Focus = field(default_factory=Focus)
    author: str = ""
    """What the log names as the engine of its changes, if not the scope's engine."""
    _memory: Memory | None = None

    @property
    def memory(self) -> Memory:
        """The notes as of the last `reload`."""
        return self._memory or self.reload()

    def reload(self) -> Memory:
        self._memory = load_memory(self.scope, self.tally, self._memory)
        return self._memory

    @cached_property
    def inspector(self) -> Inspector:
        """The scope's projects, as they were when first asked for."""
        scope = with_loaded(self.scope)
        with open_store(self.scope) as db:
            return Inspector(open_checkout(scope, self.tally, erasing.text_filter(db)))

    @cached_property
    def events(self) -> "EventSearch":
        from consolidation.search.events import EventSearch

        return EventSearch(self.scope, self.tally)

    @cached_property
    def embedder(self) -> "Embedder":
        from consolidation.search.embeddings import Embedder

        return Embedder(self.scope, self.tally)
