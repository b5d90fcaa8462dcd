"""Every format is told by its content, and reads the same however it was saved."""

import gzip
import io
import json
import re
import textwrap
import zipfile
from pathlib import Path

import pytest
import zstandard

from consolidation.options import Options
from consolidation.transcripts import formats
from consolidation.transcripts.log import EventLog
from consolidation.transcripts.sources.memory_paths import MemoryPaths
from consolidation.transcripts.values import microseconds
from tests.support.transcripts import ASKED, SEEN, START, TOLD, samples, save

SAMPLES = samples()
EXCHANGE = [("user", ASKED), ("tool", SEEN), ("assistant", TOLD)]


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def unescaped(text):
    return text.replace("\\u00e9", "é")


WAYS = {
    "plain": str.encode,
    "raw UTF-8": lambda text: unescaped(text).encode(),
    "BOM": lambda text: unescaped(text).encode("utf-8-sig"),
    "UTF-16": lambda text: unescaped(text).encode("utf-16"),
    "UTF-16 with no BOM": lambda text: unescaped(text).encode("utf-16-be"),
    "UTF-32": lambda text: unescaped(text).encode("utf-32"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: ("\n \n" + text.replace("\n", "\n\n")).encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "indented": lambda text: re.sub(r"(?m)^", "  ", text).encode(),
    "capital roles": lambda text: re.sub(
        r'("(?:role|sender|source|type)": )("\w+")', lambda m: m[1] + m[2].upper(), text
    ).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip of UTF-16": lambda text: gzip.compress(text.encode("utf-16")),
    "zstd frames": lambda text: b"".join(
        zstandard.compress(part.encode()) for part in (text[:99], text[99:])
    ),
    "zip": lambda text: zipped(
        {"export/data.json": text, "chat.html": "<html>", "user.json": "{}"}
    ),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_format_reads_the_same_however_it_was_saved_and_named(read, tmp_path, name):
    text = save(tmp_path / name, SAMPLES[name]).read_text()
    for way, encode in WAYS.items():
        reading = read(encode(text), "NO-HINT.DAT")
        assert (way, reading.events, reading.problems) == (way, EXCHANGE, [])


@pytest.mark.parametrize("name", [name for name in SAMPLES if name.endswith(".json")])
def test_a_document_on_one_line_reads_like_an_indented_one(read, name):
    assert read(json.dumps(SAMPLES[name]).encode()).events == EXCHANGE


@pytest.mark.parametrize("name", [name for name in SAMPLES if name.endswith(".jsonl")])
def test_lines_that_were_pretty_printed_or_gathered_into_a_list_read_the_same(read, name):
    assert read(SAMPLES[name], "list.json").events == EXCHANGE
    printed = "\n".join(json.dumps(record, indent=2) for record in SAMPLES[name])
    assert read(printed.encode()).events == EXCHANGE


def test_ingest_stores_every_format_with_its_call_place_and_position(store, dream):
    for name, data in SAMPLES.items():
        store.save(name, data)
    flags = ("--memory", store.scope.memory, "--transcripts", store.scope.transcripts[0])
    report = dream("ingest", *flags, "--json").json
    assert report == {"sessions": len(SAMPLES), "events": 4 * len(SAMPLES), "problems": []}
    events = store.events()
    assert {event.call for event in events if event.kind == "result"} == {"cat port"}
    own = [(e.position, e.cwd, e.branch) for e in events if e.session == "s1"]
    assert own == [(position, "/work/shop", "main") for position in range(4)]


@pytest.mark.parametrize(
    "spelled",
    [
        "2026-03-10 09:00:00",
        "2026-03-10T10:00:00+01:00",
        "2026-03-10t09:00:00z",
        "20260310T090000Z",
        "2026/03/10 09:00",
        "March 10, 2026 9:00 AM",
        "Tue, 10 Mar 2026 09:00:00 GMT",
        "Tue Mar 10 2026 11:00:00 GMT+0200 (Eastern European Time)",
        "10 Mar 2026 04:00 EST",
        1773133200,
        "1773133200",
        1773133200000,
        1773133200000000000,
    ],
)
def test_every_spelling_of_a_time_is_the_same_moment(spelled):
    assert microseconds(spelled) == microseconds(START) == 1773133200_000_000


@pytest.mark.parametrize("value", [None, "", "soon", 0, -5, True, 1e300, float("nan"), [], "12"])
def test_what_is_no_time_gives_none(value):
    assert microseconds(value) is None


def test_the_documented_example_of_the_line_format_is_read(read):
    page = (Path(__file__).parents[2] / "docs/schema.md").read_text()
    reading = read(re.search(r"```jsonl\n(.*?)```", page, re.DOTALL)[1].encode())
    assert [source for source, _ in reading.events] == ["user", "tool", "assistant"]


def test_one_file_of_the_line_format_holds_many_sessions(read):
    lines = [{"session": name, "role": "user", "text": "Yes."} for name in "aba"]
    assert [draft.session for draft in read(lines).drafts] == ["a", "b", "a"]


def test_the_example_of_a_new_format_works():
    example = {}
    exec(textwrap.dedent(re.search(r"(?s)\n\n(    .*?)\n\n2\. ", formats.__doc__)[1]), example)
    log = EventLog("a.jsonl", "a", 0, MemoryPaths(), Options())
    for fields in (
        {"type": "prompt", "text": ASKED},
        {"type": "call", "call": "c", "tool": "bash", "input": {"command": "cat port"}},
        {"type": "result", "call": "c", "text": SEEN},
        {"type": "reply", "text": TOLD},
    ):
        entry = {"acme_session": "s", "time": START} | fields
        assert example["recognises"](entry)
        example["read"](entry, log)
    assert [(e.source, e.text) for e in log.batch.events if e.kind != "call"] == EXCHANGE
