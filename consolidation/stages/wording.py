"""Titles that an engine words: checked once, then kept."""

import re
from collections.abc import Sequence

from consolidation.engines.protocol import Engine, Wording
from consolidation.night_context import NightContext
from consolidation.store import lessons
from consolidation.store.database import open_store, transaction
from consolidation.text.words import NEGATIONS, digest, terms
from consolidation.verify.quotes import Refused, record_refusal
from consolidation.verify.values import invented

_MARKUP = re.compile(r"<[!/\w]|\]\(|\[\[|^(?:#|---|```)")


def worded(context: NightContext, engine: Engine, asked: Sequence[Wording]) -> dict[Wording, str]:
    """The words for those requests that have any. Nothing is asked twice."""
    keys = {wording: digest(wording.kind, *wording.texts) for wording in asked}
    if not keys:
        return {}
    with open_store(context.scope) as db:
        kept = lessons.wordings(db, keys.values())
    missing = [wording for wording, key in keys.items() if key not in kept]
    if answers := list(engine.generate_text(missing)) if missing else []:
        with open_store(context.scope) as db, transaction(db):
            for wording, text in answers:
                try:
                    kept[keys[wording]] = _checked(wording, " ".join(text.split()))
                except Refused as refusal:
                    record_refusal(context, db, wording.kind, refusal, text)
                lessons.add_wording(db, keys[wording], kept.get(keys[wording], ""))
    return {wording: kept[key] for wording, key in keys.items() if kept.get(key)}


def _checked(wording: Wording, text: str) -> str:
    source = " ".join(wording.texts)
    own, theirs = terms(text), terms(source)
    if not text:
        return text
    if len(text) > wording.limit or _MARKUP.search(text) or not text.isprintable():
        raise Refused("the wording is too long, or holds markup")
    if invented(text.lower(), [source]):
        raise Refused("the wording adds a value that is not in the notes")
    if not own & theirs:
        raise Refused("the wording is not from the notes")
    negated, was = bool(own & NEGATIONS), bool(theirs & NEGATIONS)
    if negated and not was:
        raise Refused("the wording adds a negation")
    return text
