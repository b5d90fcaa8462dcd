"""Keep each subject's title true to its notes, and have a model word it if there is one."""

import re
from collections.abc import Sequence
from itertools import chain

from consolidation.engines.protocol import Engine, TextRequest
from consolidation.night_context import NightContext
from consolidation.stages.wiki.outline import NoteHistory
from consolidation.stages.wiki.passages import MaskedNotes
from consolidation.stages.wiki.subjects import (
    LONGEST_TITLE,
    WikiSubject,
    shared_names,
)
from consolidation.store.answers import add_wording, wordings
from consolidation.store.database import open_store, transaction
from consolidation.text.hashing import digest, normal
from consolidation.text.sentences import one_line
from consolidation.text.tokens import has_phrase, key_terms, terms
from consolidation.text.wordlists import NEGATIONS
from consolidation.verify.refusals import Refused, record_refusal
from consolidation.verify.values import invented

MOST_SHOWN, LONGEST_SHOWN = 40, 1200
"""How many notes of a subject a model is shown, and how many characters of each."""

_MARKUP = re.compile(r"<[!/\w]|\]\(|\[\[|^(?:#|---|```)")


def rename_outdated(notes: MaskedNotes, subjects: Sequence[WikiSubject]) -> None:
    """Rename each subject whose notes no longer hold the terms of its title."""
    for subject in subjects:
        if not (passages := subject.passages(notes)):
            continue
        # A recovered subject has no name. Its title will do, unless that joins unrelated words.
        if not subject.name and (title := key_terms(subject.title)):
            held = tuple(chain.from_iterable(subject.note_terms(notes)))
            if " and " not in subject.title or has_phrase(held, title):
                subject.name, subject.needs = subject.title, list(title)
        needed = [*subject.needs, *key_terms(subject.name)]
        if not (subject.name and subject.mentions(notes, needed)):
            names = chain(shared_names(notes, passages), [notes.label(passages[0].notes[0])])
            subject.rename(next((n for n in names if _is_free(n, subject, subjects)), "Notes"))


def ask_for_titles(
    context: NightContext,
    engine: Engine,
    notes: MaskedNotes,
    history: NoteHistory,
    subjects: Sequence[WikiSubject],
) -> None:
    """Ask the model, once for each page, for a title that names its task or part of the project."""
    asked = []
    for subject in (s for s in subjects if not s.worded and s.has_page(notes)):
        sound = [n for p in subject.passages(notes) for n in p.notes if not history.is_doubted(n)]
        if texts := tuple(notes.full_text(note)[:LONGEST_SHOWN] for note in sound[:MOST_SHOWN]):
            asked.append((subject, TextRequest(texts, LONGEST_TITLE)))
    answers = generate_titles(context, engine, [request for _, request in asked]) if asked else {}
    for subject, request in asked:
        if _is_free(title := notes.mask(answers.get(request, "")), subject, subjects):
            subject.title, subject.worded = title, True
            subject.needs = sorted({*key_terms(title)} & {*key_terms("\n".join(request.texts))})


def generate_titles(
    context: NightContext, engine: Engine, asked: Sequence[TextRequest]
) -> dict[TextRequest, str]:
    """Return the engine's verified answers. Each is stored, so nothing is asked twice."""
    keys = {request: digest("title", *request.texts) for request in asked}
    with open_store(context.scope) as db:
        kept = wordings(db, keys.values())
    missing = [request for request, key in keys.items() if key not in kept]
    if answers := list(engine.generate_text(missing)) if missing else []:
        with open_store(context.scope) as db, transaction(db):
            for request, text in answers:
                try:
                    kept[keys[request]] = _verified(request, one_line(text))
                except Refused as refusal:
                    record_refusal(context, db, "title", refusal, text)
                add_wording(db, keys[request], kept.get(keys[request], ""))
    return {request: kept[key] for request, key in keys.items() if kept.get(key)}


def _verified(request: TextRequest, text: str) -> str:
    """Return the text, or raise `Refused` if it says anything that the notes do not (rule 1)."""
    source = " ".join(request.texts)
    own, theirs = terms(text), terms(source)
    if not text:
        return text
    if len(text) > request.limit or _MARKUP.search(text) or not text.isprintable():
        raise Refused("the wording is too long, or holds markup")
    if invented(text.lower(), [source]):
        raise Refused("the wording adds a value that is not in the notes")
    if not own & theirs:
        raise Refused("the wording is not from the notes")
    if own & NEGATIONS and not theirs & NEGATIONS:
        raise Refused("the wording adds a negation")
    return text


def _is_free(title: str, subject: WikiSubject, subjects: Sequence[WikiSubject]) -> bool:
    """Whether there is a title, and no other subject has it."""
    others = (other for other in subjects if other is not subject)
    return bool(title) and all(normal(title) != normal(other.title) for other in others)
