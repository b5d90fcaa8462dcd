"""Run the merge stage on notes, with the offline engine or a scripted one."""

from pathlib import Path

from consolidation.engines.offline.engine import OfflineEngine
from consolidation.engines.protocol import MergeDecision
from consolidation.night_context import NightContext
from consolidation.stages.merge.stage import merge
from consolidation.store.database import open_store


def examples(name):
    """The blocks of lines in `tests/merge/<name>.txt`, past its opening comment."""
    text = (Path(__file__).parents[1] / "merge" / f"{name}.txt").read_text(encoding="utf-8")
    return [block.split("\n") for block in text.strip().split("\n\n")[1:]]


def merge_stage(scope, engine=None, *, meaning=False):
    context = NightContext(scope.with_options(meaning=meaning), "run")
    with open_store(scope):  # Opening it once saves much of a test's time.
        return merge(context, engine or OfflineEngine(context))


class Scripted:
    """`word` gives a pair's merged text, "" to keep it apart, or None to leave it unanswered."""

    def __init__(self, word):
        self.word, self.asked = word, []

    def merge(self, pairs):
        self.asked += pairs
        for pair in pairs:
            if (text := self.word(pair)) is not None:
                yield MergeDecision(pair, pair.first if text else None, text)
