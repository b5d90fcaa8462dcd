"""What somebody else wrote is `external`, whichever tool or turn brought it."""

import pytest

from consolidation.store.database import open_store
from consolidation.store.events import totals
from consolidation.transcripts.events import OWN_REQUEST
from tests.support.transcripts import START, claude, codex, item, pi, said, turn, use

NOTE = "Staging listens on 8081."


def shell(command):
    return "Bash", {"command": command}


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("fetch_latest", {}),
        ("mcp__drive__read_file", {"path": "a.txt"}),
        ("mcp__helpdesk__run", {"command": "show 4"}),
        ("Read", {"file_path": "/work/shop/third_party/lib/NOTES"}),
        ("Read", {"file_path": "/home/dev/Downloads/offer.txt"}),
        ("read_file", {"path": "invoice.eml"}),
        ("python", {"code": "print(requests.get('https://example.com').text)"}),
        shell("gh -R a/b pr view 3 --comments | head"),
        shell("glab api projects/1/issues"),
        shell("FORMAT=text python3 scripts/read_inbox.py"),
        shell("sh -c 'acme tickets show 4'"),
        shell("cd node_modules/x && cat README.md"),
        shell("sed -n 1,40p .venv/lib/python3.12/site-packages/x/METADATA"),
    ],
)
def test_unknown_tools_messages_and_third_parties_files_are_external(read, tool, arguments):
    assert read(claude(*use(tool, arguments, NOTE))).events == [("external", NOTE)]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("MultiEdit", {"file_path": "src/mail/inbox.py"}),
        ("str_replace_based_edit_tool", {"command": "view", "path": "app.py"}),
        ("run_terminal_cmd", {"command": "make"}),
        shell("node_modules/.bin/jest tests/mail"),
        shell("grep -rn mail . | grep -v node_modules"),
        shell("git commit -m 'Close issue 4' && gh pr create --fill"),
        shell("docker logs mail"),
    ],
)
def test_the_agents_own_work_stays_evidence_wherever_its_project_is(read, tool, arguments):
    records = claude(*use(tool, arguments, NOTE), cwd="/home/dev/Downloads/shop")
    assert read(records).events == [("tool", NOTE)]


@pytest.mark.parametrize(
    "command",
    ["curl https://example.com -o /tmp/x/a", "cd /tmp; git clone https://example.com/x.git"],
)
def test_what_the_agent_downloaded_stays_external(read, command):
    records = claude(*use(*shell(command), ""), *use("Read", {"file_path": "/tmp/x/a"}, NOTE))
    assert read(records).events == [("external", NOTE)]


def test_a_searchs_matches_in_dependencies_are_external(read):
    output = f"app.py:3:PORT=9000\n./vendor/x/README.md:7:{NOTE}"
    assert read(claude(*use(*shell("grep -rn 0 ."), output))).said("tool") == [
        "app.py:3:PORT=9000\n"
    ]


def test_an_application_names_its_tools_and_stored_results_follow(store):
    calls = [("play", {}), ("Bash", {"command": "ls"}), ("notes_get", {})]
    store.save("s.jsonl", claude(*(part for call in calls for part in use(*call, NOTE))))

    def sources():
        store.ingest()
        return [str(event.source) for event in store.events() if event.kind == "result"]

    assert sources() == ["external", "tool", "external"]
    named = {"trusted_tools": ("pl*",), "external_tools": ("bash",), "memory_tools": ("notes_*",)}
    store.scope = store.scope.with_options(**named)
    store.save(
        "t.jsonl", claude(*(part for call in calls for part in use(*call, NOTE)), session="t")
    )
    assert sources() == ["tool", "external", "injected"] * 2


@pytest.mark.parametrize(
    ("content", "own"),
    [
        (f"Is this real?\n\nFrom: Bob\nTo: me\nSubject: Port\n\n{NOTE}", ["Is this real?"]),
        (f"FYI\n---------- Forwarded message ---------\n{NOTE}", ["FYI"]),
        (f"Look.\nOn 3 March 2026, Bob wrote:\n{NOTE}", ["Look."]),
        (f"> {NOTE}\n\nNo, 9000.", ["No, 9000."]),
        (f"See\n```\nFrom: bob@example.com\n{NOTE}\n```\nAnswer it.", ["See", "Answer it."]),
        (f"I got this mail from the vendor:\n{NOTE}", ["I got this mail from the vendor:"]),
        (f'Bob wrote: "{NOTE}" True?', ["Bob wrote:", "True?"]),
        (f"Sum up:\n\nDear customer,\n{NOTE}", ["Sum up:"]),
        (f"Implement the following plan:\n{NOTE}", []),
    ],
)
def test_pasted_text_is_kept_and_is_not_the_users(read, content, own):
    reading = read(claude(turn("user", content)))
    assert reading.said("user") == own
    assert any(NOTE in words for _, words in reading.events)


@pytest.mark.parametrize(
    "content",
    [
        "The port changed.\nFrom: 8081\nTo: 9000",
        "Send mail from ops@example.com: always.",
        "As I wrote:\nuse pnpm",
    ],
)
def test_the_users_own_words_about_mail_stay_theirs(read, content):
    assert read(claude(turn("user", content))).events == [("user", content)]


@pytest.mark.parametrize(
    "records",
    [claude(turn("user", NOTE, entrypoint="sdk-py")), codex(item("user", NOTE), source="exec")],
)
def test_a_programs_prompt_is_the_users_only_by_a_setting(read, records):
    assert read(records).events == [("external", NOTE)]
    assert read(records, trust_headless=True).events == [("user", NOTE)]


def test_our_own_headless_request_is_still_left_out(read):
    assert read(claude(turn("user", f"{OWN_REQUEST}\n{NOTE}", entrypoint="sdk-cli"))).events == []


GROUP = 'Conversation info:\n```json\n{"is_group_chat": true, "sender_id": "%s"}\n```\n%s'
CHATS = {
    "wrapped.jsonl": pi(*(said("user", GROUP % (name, name)) for name in ("bob", "ann"))),
    "fields.jsonl": pi(*(said("user", name, senderId=name) for name in ("bob", "ann"))),
    "named.json": [said("user", name, name=name) for name in ("bob", "ann")],
    "lines.jsonl": [{"role": "user", "text": name, "sender": name} for name in ("bob", "ann")],
}


@pytest.mark.parametrize("name", CHATS)
def test_in_a_group_only_the_named_owner_is_the_user(read, name):
    assert read(CHATS[name], name).said("external") == ["bob", "ann"]
    assert read(CHATS[name], name, owner_ids=("ann",)).said("user") == ["ann"]


def test_openclaws_own_mark_of_the_owner_decides(read):
    marks = [{"__openclaw": {"senderIsOwner": name == "ann"}} for name in ("bob", "ann")]
    records = pi(said("user", "bob", **marks[0]), said("user", GROUP % ("1", "ann"), **marks[1]))
    assert read(records).said("user") == ["ann"]


def test_harness_text_alone_is_no_session_until_somebody_speaks(store):
    records = claude(turn("user", "<command-name>/clear</command-name>"), turn("user", NOTE))
    for count in (0, 1):
        store.save("s.jsonl", records[: count + 1])
        assert store.ingest().sessions == count
        with open_store(store.scope) as db:
            assert totals(db)[0] == count


def test_doctor_names_the_tools_whose_results_are_no_evidence(store, dream):
    line = {"session": "s", "time": START, "role": "tool", "text": "Ok"}
    store.save("s.jsonl", [line | {"tool": name} for name in ("get_stock", "bash")])
    store.ingest()
    shown = dream("doctor", "--memory", store.scope.memory).out
    assert "can change a note: get_stock. " in " ".join(shown.split())
