"""Bad input is listed with its place and cause, the rest is read, and memory stays bounded."""

import gzip
import json
import tracemalloc
import zipfile

import pytest
import zstandard

from consolidation.transcripts import limits
from consolidation.transcripts.limits import MB
from tests.support.transcripts import chatgpt, claude, jsonl, turn, use

FIRST, LAST = (jsonl([record]) for record in claude(turn("user", "One."), turn("user", "Two.")))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"type": "user", "mess', "not valid JSON"),
        (b"Traceback (most recent call last):", "not a JSON object"),
        (b"\xff\xfe\x00\x01", "not a JSON object"),
        (b'{"type": "user", "message": 7}', "no content"),
        (b"[" * 50_000 + b"]" * 50_000, "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_listed_and_the_rest_is_read(read, line, cause):
    reading = read(FIRST + line + b"\n" + LAST)
    (problem,) = reading.problems
    assert problem.startswith("Line 2 ")
    assert cause in problem
    assert reading.said("user") == ["One.", "Two."]


def test_a_line_with_too_many_bytes_or_values_is_listed_and_the_rest_is_read(read):
    for opening, filling in ((b'["', b"x" * limits.RECORD_BYTES), (b"[", b"0," * 4_000_001)):
        reading = read(FIRST + opening + filling + b"0]\n" + LAST)
        (problem,) = reading.problems
        assert "Line 2 was skipped: it is over 64 MB or 4,000,000 values" in problem
        assert reading.said("user") == ["One.", "Two."]


@pytest.mark.parametrize("line", [b'{"cut": "sho', b"[INFO] started", b"[", b"{"])
def test_a_bad_first_line_does_not_hide_the_format(read, line):
    reading = read(line + b"\n" + FIRST + LAST)
    assert (reading.said("user"), len(reading.problems)) == (["One.", "Two."], 1)


def test_a_bad_conversation_is_listed_and_the_rest_of_the_export_is_read(read):
    export = json.dumps([chatgpt(("user", f"Chat {n}."), name=f"c{n}") for n in range(3)], indent=1)
    reading = read(export.replace('"Chat 1."', "oops").encode())
    assert reading.said("user") == ["Chat 0.", "Chat 2."]
    assert [problem[:6] for problem in reading.problems] == ["Item 2"]
    cut = read(export[:-80].encode())
    assert (cut.said("user"), len(cut.problems)) == (["Chat 0.", "Chat 1."], 1)


@pytest.mark.parametrize(
    "data",
    [
        b"Dear diary\n",
        b'{"a": 1}',
        b"[1, 2]",
        b"a,b\n1,2\n",
        b"\x89PNG\r\n\x1a\n\0\0",
        b'{"type": "thread.started"}\n',
    ],
)
def test_a_file_of_no_known_format_is_listed_once(read, data):
    (problem,) = read(data, "file.json").problems
    assert "no known transcript format" in problem


@pytest.mark.parametrize(
    "data", [b"", b"\n \n", b"[]", b'{"type":"summary","summary":"Title"}\n', FIRST[:40]]
)
def test_empty_metadata_only_and_half_written_files_are_normal(read, data):
    reading = read(data)
    assert (reading.drafts, reading.problems) == ([], [])


def test_a_known_format_that_gives_no_messages_is_listed(read):
    records = [
        {"type": "session_meta", "payload": {"id": "t"}},
        {"type": "response_item", "payload": {"type": "new"}},
    ]
    assert "gives no messages" in read(records).problems[0]


@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman"])
@pytest.mark.parametrize("shape", ["%s\n%s\n", "[%s,\n%s]"])
def test_a_message_that_is_not_utf8_is_listed_and_is_no_evidence(read, encoding, shape):
    turns = tuple(f'{{"role": "user", "content": "Ask {name}."}}' for name in ("Zoë", "Ann"))
    reading = read((shape % turns).encode(encoding))
    assert reading.events == [("external", "Ask Zo\ufffd."), ("user", "Ask Ann.")]
    assert "Save it as UTF-8" in reading.problems[0]


@pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress])
def test_a_packed_file_that_is_cut_short_is_listed(read, pack):
    assert "cannot be unpacked to the end" in read(pack(FIRST + LAST)[:-4]).problems[-1]


def test_a_damaged_zip_and_one_without_transcripts_are_listed(read, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("photo.png", "x")
    assert "holds no transcript" in read(path.read_bytes()).problems[0]
    assert "damaged" in read(path.read_bytes()[:-9]).problems[0]


def test_a_flood_of_bad_lines_gives_a_short_list(read):
    problems = read(FIRST + b"oops\n" * 500 + LAST).problems
    assert (len(problems), problems[-1]) == (limits.PROBLEMS_PER_FILE + 1, "480 more were skipped.")


def test_nesting_up_to_the_limit_is_read(read):
    arguments = "deep"
    for _ in range(limits.NESTING - 10):
        arguments = {"a": arguments}
    reading = read(claude(*use("Edit", arguments, "Done.")))
    assert (reading.said("tool"), reading.problems) == (["Done."], [])


def peak_of(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("opening", [b'{"a": "', b'[{"a": "', b"\n"])
def test_a_bomb_is_refused_in_bounded_memory(read, opening):
    megabyte = zstandard.compress(opening[-1:].replace(b'"', b"x") * MB)
    bomb = zstandard.compress(opening) + megabyte * 2000
    reading, peak = peak_of(lambda: read(bomb))
    assert "unpacks to more than" in reading.problems[-1]
    assert peak < 4 * limits.RECORD_BYTES


def test_an_export_is_never_held_whole(read):
    export = json.dumps(
        [chatgpt(("user", "Hi."), name=f"c{n}", title="x" * 100_000) for n in range(200)]
    ).encode()
    reading, peak = peak_of(lambda: read(export))
    assert len(reading.drafts) == 200
    assert peak < len(export) / 2


def test_bad_files_are_listed_with_their_paths_and_the_command_still_succeeds(store, dream):
    huge = "start " + "x " * limits.EVENT_CHARACTERS + "end"
    store.save("good.jsonl", claude(turn("user", huge)))
    bad = store.save("bad.txt", b"Dear diary\n")
    done = dream("ingest", "--memory", store.scope.memory, "--transcripts", bad.parent, "--json")
    assert (done.status, done.json["sessions"]) == (0, 1)
    assert [problem["path"] for problem in done.json["problems"]] == [str(bad)]
    (kept,) = store.texts()
    assert (kept[:5], kept[-3:]) == ("start", "end")
    assert len(kept) < limits.EVENT_CHARACTERS + 100
