"""Each subject's title and file. A title stays for as long as the notes bear it out."""

from collections.abc import Sequence
from itertools import chain

from consolidation.engines.protocol import Engine, Wording
from consolidation.memory import Memory
from consolidation.night_context import NightContext
from consolidation.stages.wiki.files import free_path, index_path
from consolidation.stages.wiki.grouping import shared_names
from consolidation.stages.wiki.names import LONGEST
from consolidation.stages.wiki.passages import MaskedNotes
from consolidation.stages.wiki.record import Record
from consolidation.stages.wiki.subjects import Subject, held_terms, holds_each
from consolidation.stages.wiki.vocabulary import holds, telling
from consolidation.stages.wording import worded
from consolidation.text.words import normal

MOST_SHOWN, LONGEST_SHOWN = 40, 1200
"""Notes of one subject that a model is shown, and characters of each."""


def mend_titles(library: MaskedNotes, subjects: Sequence[Subject]) -> None:
    """Name again each subject whose notes no longer hold its title."""
    for subject in subjects:
        if not (passages := subject.passages(library)):
            continue
        held = held_terms(library, passages)
        terms = telling(subject.title)
        # A page that was only taken up keeps its title, unless that joins two unrelated words.
        if not subject.name and terms and (holds(held, terms) or " and " not in subject.title):
            subject.name, subject.needs = subject.title, list(terms)
        if not subject.name or not holds_each(held, [*subject.needs, *telling(subject.name)]):
            taken = {normal(other.title) for other in subjects if other is not subject}
            names = chain(shared_names(library, passages), [library.label(passages[0].notes[0])])
            name = next((name for name in names if name and normal(name) not in taken), "Notes")
            subject.name, subject.title, subject.worded = name, name, False
            subject.needs = list(telling(name))


def word_titles(
    context: NightContext,
    engine: Engine,
    library: MaskedNotes,
    record: Record,
    subjects: Sequence[Subject],
) -> None:
    """Ask the engine, once for each page, for a title that names its task or part."""
    asked = []
    for subject in subjects:
        notes = (n for p in subject.passages(library) for n in p.notes if not record.doubts(n))
        if not subject.worded and subject.has_page(library):
            texts = tuple(library.said(note)[:LONGEST_SHOWN] for note in notes)[:MOST_SHOWN]
            asked += [(subject, Wording("title", texts, LONGEST))] if texts else []
    answers = worded(context, engine, [wording for _, wording in asked])
    for subject, wording in asked:
        title = library.mask(answers.get(wording, ""))
        if title and all(normal(title) != normal(s.title) for s in subjects if s is not subject):
            subject.title, subject.worded = title, True
            subject.needs = sorted({*telling(title)} & {*telling("\n".join(wording.texts))})


def give_paths(memory: Memory, subjects: Sequence[Subject]) -> None:
    """A subject also moves if a file of the user's has taken its page's place."""
    theirs = {path.casefold() for path in memory.versions if path not in memory.pages}
    theirs -= {path.casefold() for path in memory.unread}
    theirs.add((index_path(memory) or "").casefold())
    taken = theirs | {path.casefold() for path in (*memory.versions, *(s.path for s in subjects))}
    for subject in subjects:
        if not memory.layout.in_wiki(subject.path) or subject.path.casefold() in theirs:
            subject.path = free_path(memory, subject.title, taken)
            taken.add(subject.path.casefold())
