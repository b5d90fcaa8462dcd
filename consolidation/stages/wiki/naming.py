"""Each subject's title, file and overview. Words stay for as long as the notes bear them out."""

from collections.abc import Sequence
from itertools import chain, count

from consolidation.engines.desk import Desk
from consolidation.engines.protocol import Engine, Wording
from consolidation.engines.transports.providers import provider_for
from consolidation.language import digest
from consolidation.memory.notes import Note
from consolidation.stages.wiki import titles
from consolidation.stages.wiki.files import free_path, index_path
from consolidation.stages.wiki.grouping import Grouping
from consolidation.stages.wiki.record import Record
from consolidation.stages.wiki.subjects import OTHER, Subject, Title, held_terms, overview_sources
from consolidation.stages.wiki.vocabulary import telling
from consolidation.stages.wording import worded

OVERVIEW = 400
"""Characters."""
MOST_SHOWN = 40
"""Notes that a model is shown of one subject."""


class Naming:
    def __init__(self, desk: Desk, engine: Engine, grouping: Grouping, record: Record) -> None:
        self.desk, self.engine, self.grouping, self.record = desk, engine, grouping, record
        self.library, self.subjects = grouping.library, grouping.living()

    def settle(self) -> None:
        changed = []
        for subject in self.subjects:
            if (notes := self._hash(subject)) != subject.named_for:
                self._name(subject)
                subject.named_for = notes
                changed.append(subject)
        # With no model, only words that were kept can be found, and only for notes that changed.
        due = self.subjects if provider_for(self.desk.scope.options).has_model else changed
        self._word([subject for subject in due if not subject.loose])
        self._give_paths()

    def _notes(self, subject: Subject) -> list[Note]:
        return [note for passage in subject.passages(self.library) for note in passage.notes]

    def _hash(self, subject: Subject) -> str:
        said = (
            (n.title, n.description, n.text, self.record.doubts(n)) for n in self._notes(subject)
        )
        return digest(*self.desk.scope.options.redact, *chain.from_iterable(said))

    def _name(self, subject: Subject) -> None:
        held = held_terms(self.library, subject.passages(self.library))
        rows, taken = self.grouping.rows(subject), self._taken(subject)
        valid = (t.text for t in subject.titles if held.issuperset(t.needs))
        subject.title = next((text for text in valid if text.casefold() not in taken), "")
        if subject.loose:
            subject.title = OTHER
        elif not subject.title:
            found = list(titles.titles(self.grouping.likeness, rows))
            numbered = (f"{found[0] if found else 'Notes'} {n}" for n in count(2))
            subject.title = next(t for t in chain(found, numbered) if t.casefold() not in taken)
            subject.titles.append(Title(subject.title, sorted(held & {*telling(subject.title)})))
        if not subject.named_for:
            subject.topics = titles.topics(self.grouping.likeness, rows, subject.title)
        subject.about = [topic for topic in subject.topics if held.issuperset(telling(topic))]

    def _taken(self, subject: Subject) -> set[str]:
        others = (other.title for other in self.subjects if other is not subject)
        return {title.casefold() for title in (OTHER, *others)}

    def _word(self, subjects: Sequence[Subject]) -> None:
        asked: list[tuple[Subject, Wording]] = []
        sources = {}
        for subject in subjects:
            said = overview_sources(self.library, self.record, subject)
            texts, hashes = tuple(said[:MOST_SHOWN]), [digest(text)[:8] for text in said]
            sources[id(subject)] = hashes
            if not set(subject.overview_of) <= set(hashes):
                subject.overview, subject.overview_of = "", []
            if len(texts) > 1 and len(hashes) > 1.5 * len(subject.overview_of):
                asked.append((subject, Wording("overview", texts, OVERVIEW)))
            if texts and not any(t.worded and t.text == subject.title for t in subject.titles):
                asked.append((subject, Wording("title", texts, titles.LONGEST)))
        answers = worded(self.desk, self.engine, [wording for _, wording in asked])
        for subject, wording in asked:
            if not (text := self.library.mask(answers.get(wording, ""))):
                continue
            if wording.kind == "overview":
                subject.overview, subject.overview_of = text, sources[id(subject)]
            elif text.casefold() not in self._taken(subject):
                needs = {*telling(text)} & {*telling("\n".join(wording.texts))}
                subject.titles.insert(0, Title(text, sorted(needs), worded=True))
                subject.title = text

    def _give_paths(self) -> None:
        """A subject also moves if a file of the user's has taken its page's place."""
        memory = self.library.memory
        theirs = {path.casefold() for path in memory.versions if path not in memory.pages}
        theirs -= {path.casefold() for path in memory.unread}
        theirs.add((index_path(memory) or "").casefold())
        ours = [subject.path for subject in self.grouping.subjects]
        taken = theirs | {path.casefold() for path in (*memory.versions, *ours)}
        for subject in self.subjects:
            if not memory.layout.in_wiki(subject.path) or subject.path.casefold() in theirs:
                subject.path = free_path(memory, subject.title, taken)
                taken.add(subject.path.casefold())
