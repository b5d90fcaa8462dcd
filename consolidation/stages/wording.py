"""Titles, overviews and index lines that an engine words: checked once, then kept."""

import re
from collections.abc import Sequence

from consolidation.engines.desk import Desk
from consolidation.engines.protocol import Engine, Wording
from consolidation.language import NEGATIONS, digest, terms
from consolidation.stages.evidence import Refused, invented, record_refusal
from consolidation.store import lessons
from consolidation.store.database import open_store, transaction


def worded(desk: Desk, engine: Engine, asked: Sequence[Wording]) -> dict[Wording, str]:
    """The words for those requests that have any. Nothing is asked twice."""
    keys = {wording: digest(wording.kind, *wording.texts) for wording in asked}
    if not keys:
        return {}
    with open_store(desk.scope) as db:
        kept = lessons.wordings(db, keys.values())
    missing = [wording for wording, key in keys.items() if key not in kept]
    if answers := list(engine.word(missing)) if missing else []:
        with open_store(desk.scope) as db, transaction(db):
            for wording, text in answers:
                try:
                    kept[keys[wording]] = _checked(wording, " ".join(text.split()))
                except Refused as refusal:
                    record_refusal(desk, db, wording.kind, refusal, text)
                lessons.add_wording(db, keys[wording], kept.get(keys[wording], ""))
    return {wording: kept[key] for wording, key in keys.items() if kept.get(key)}


def _checked(wording: Wording, text: str) -> str:
    source = " ".join(wording.texts)
    if len(text) > wording.limit or re.search(r"<[!/\w]|\]\(|\[\[", text):
        raise Refused("the wording is too long, or holds markup")
    if invented(text.lower() if wording.kind == "title" else text, [source]):
        raise Refused("the wording adds a value that is not in the notes")
    if wording.kind != "title" and 2 * len(terms(text) - terms(source)) > len(terms(text)):
        raise Refused("the wording is mostly not from the notes")
    if wording.kind == "hook" and bool(terms(text) & NEGATIONS) != bool(terms(source) & NEGATIONS):
        raise Refused("the wording adds or drops a negation")
    return text
