"""Evidence recall at 10 of search on LoCoMo conversations, question categories 1 to 4.

    python benchmarks/recall.py locomo10.json [--keywords-only]

LoCoMo is by Maharana et al. (github.com/snap-research/locomo, CC BY-NC 4.0). It is not part of
this project: download it yourself. Each turn is stored as a user's message, after its speaker's
name. The ranking's weights were chosen on the first five conversations.
"""

import argparse
import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean
from typing import Any

from consolidation.api.ingest import ingest
from consolidation.api.search import search_many
from consolidation.scope import Scope
from consolidation.tally import Tally

CATEGORIES = {1: "several turns", 2: "time", 3: "inference", 4: "one turn"}


def write_sessions(talk: dict[str, Any], folder: Path) -> dict[str, str]:
    """Write a conversation as Claude Code transcripts, and return each turn's text by its id."""
    texts = {}
    for name in (key for key in talk if re.fullmatch(r"session_\d+", key)):
        start = datetime.strptime(talk[f"{name}_date_time"], "%I:%M %p on %d %B, %Y").replace(
            tzinfo=UTC
        )
        lines, parent = [], None
        for position, turn in enumerate(talk[name]):
            text = f"{turn['speaker']}: {turn['text']} {turn.get('blip_caption', '')}"
            texts[turn["dia_id"]] = " ".join(text.split())
            record = {
                "type": "user",
                "uuid": turn["dia_id"],
                "parentUuid": parent,
                "sessionId": name,
                "timestamp": (start + timedelta(seconds=position)).isoformat(),
                "message": {"role": "user", "content": texts[turn["dia_id"]]},
            }
            lines.append(json.dumps(record) + "\n")
            parent = turn["dia_id"]
        (folder / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")
    return texts


def recalls(sample: dict[str, Any], *, meaning: bool) -> Iterator[tuple[int, float]]:
    """Yield each question's category, and the share of its evidence turns in the top ten."""
    with tempfile.TemporaryDirectory() as scratch:
        memory, transcripts, home = (Path(scratch, name) for name in ("memory", "talk", "home"))
        memory.mkdir()
        transcripts.mkdir()
        texts = write_sessions(sample["conversation"], transcripts)
        asked = []
        for qa in sample["qa"]:
            cited = re.findall(r"D:?(\d+):(\d+)", " ".join(qa["evidence"]))
            gold = {f"D{int(session)}:{int(turn)}" for session, turn in cited} & texts.keys()
            if gold and qa["category"] in CATEGORIES:
                asked.append((qa, gold))
        scope, tally = Scope(memory, (transcripts,), home=home), Tally()
        scope = scope.with_options(meaning=meaning)
        ingest(scope)
        questions = [qa["question"] for qa, _ in asked]
        answers = search_many(scope, questions, layer="transcripts", tally=tally)
    if tally.notices:
        raise SystemExit(" ".join(tally.notices))
    for (qa, gold), hits in zip(asked, answers, strict=True):
        found = {hit.text for hit in hits}
        yield qa["category"], mean(texts[turn] in found for turn in gold)


def main() -> None:
    parser = argparse.ArgumentParser(description="Evidence recall at 10 on LoCoMo.")
    parser.add_argument("locomo", type=Path, help="LoCoMo's JSON file")
    parser.add_argument("--keywords-only", action="store_true", help="do without the model")
    arguments = parser.parse_args()
    shares = defaultdict(list)
    for sample in json.loads(arguments.locomo.read_text(encoding="utf-8")):
        for category, share in recalls(sample, meaning=not arguments.keywords_only):
            shares[CATEGORIES[category]].append(share)
            shares["all"].append(share)
    for name in (*CATEGORIES.values(), "all"):
        if shares[name]:
            print(f"{name:14} {100 * mean(shares[name]):5.1f} over {len(shares[name])} questions")


if __name__ == "__main__":
    main()
