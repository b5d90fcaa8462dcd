"""Which lines the list holds."""

import threading

from consolidation.api import listing, review
from consolidation.stages.promote import usage
from consolidation.store.database import store_lock
from tests.support.files import snapshot, tool, user, write_note, write_session
from tests.support.lists import all_text, reached, read, run, tokens, unlist

WITH_WIKI = ("repair", "wiki", "promote")
PAGE = "Vendors must be paid through the Quillpay portal within nine days."


def reads(scope, session, name):
    path = {"file_path": str(scope.memory / name)}
    write_session(scope, session, user("Go on."), tool(path, "text", name="Read"))


def test_an_index_that_fits_is_left_alone(crowded):
    assert run(crowded, budget=2000).changes == []


def test_the_oldest_lines_leave_in_their_own_words_and_stay_reachable_without_a_wiki(crowded):
    lines = read(crowded).splitlines()
    (change,) = run(crowded).changes
    kept = [line for line in read(crowded).splitlines() if line in lines]
    assert tokens(crowded) <= 100
    assert kept == lines[-len(kept) :]
    assert read(crowded, "MEMORY-more.md").splitlines() == lines[: -len(kept)]
    assert {f"depot-{n:02}.md" for n in range(12)} <= reached(crowded)
    assert "Demoted depot-00.md: no room; dated 2026-03-01" in change.reason
    assert run(crowded).changes == []


def test_lines_come_back_under_their_headings_when_there_is_room(crowded):
    lines = read(crowded).splitlines(keepends=True)
    text = "".join(["# Index\n\n## West\n\n", *lines[:3], "\n## East\n\n", *lines[3:]])
    (crowded.memory / "MEMORY.md").write_text(text, "utf-8")
    run(crowded)
    assert "West" not in read(crowded)
    run(crowded, budget=2000)
    assert sorted(read(crowded).split("\n")) == sorted(text.split("\n"))
    assert "## West\n\n" + "".join(lines[:3]) in read(crowded)
    assert not (crowded.memory / "MEMORY-more.md").exists()


def test_pins_rules_and_use_outrank_recency(crowded, dream, home):
    write_note(crowded, "tabs", "Indent with tabs.", written="2025-01-01", kind="feedback")
    reads(crowded, "s1", "depot-01.md")
    usage.record(crowded, ["depot-02.md"], "live")
    assert dream("pin", "depot-00", "--memory", crowded.memory).out == "Pinned depot-00.md.\n"
    run(crowded)
    ranked = [
        (entry.note, entry.reason.split(",")[0]) for entry in listing.injected(crowded).entries
    ]
    assert ranked[:4] == [
        ("depot-00.md", "pinned"),
        ("tabs.md", "the user's standing rule"),
        ("depot-02.md", "read in 1 session"),
        ("depot-01.md", "read in 1 session"),
    ]
    (home / "dream.toml").write_text("budget = 100\n")
    assert "depot-03.md: no room" in dream("injected", "--memory", crowded.memory).out


def test_a_near_tie_does_not_swap_but_a_clear_lead_does(crowded):
    run(crowded)
    before = read(crowded)
    write_note(crowded, "depot-12", "Depot 12 is shut.", written="2026-03-14T09:00:00Z")
    (crowded.memory / "MEMORY.md").write_text(before, "utf-8")
    assert run(crowded).changes == []
    for session in "ab":
        usage.record(crowded, ["depot-00.md"], session)
    (change,) = run(crowded, "safe").changes
    assert "Promoted depot-00.md: read in 2 sessions" in change.reason
    assert "(depot-00.md) — loading at gate G0\n" in read(crowded)


def test_safe_holds_the_first_restructuring(crowded):
    before = snapshot(crowded.memory)
    (change,) = run(crowded, "safe").changes
    assert (change.status, snapshot(crowded.memory)) == ("proposed", before)


def test_a_rejected_list_is_not_proposed_again_with_the_runners_up(crowded):
    unlist(crowded)
    review.reject(crowded, [change.id for change in run(crowded, "none").changes])
    assert run(crowded).changes == []
    (change,) = listing.pin(crowded, "depot-00").changes
    assert change.notes == ("MEMORY.md", "depot-00.md")


def test_a_rejected_cut_is_not_proposed_again_with_other_lines(crowded):
    review.reject(crowded, [change.id for change in run(crowded, "none").changes])
    assert run(crowded).changes == []


def test_the_wiki_is_linked_only_while_it_is_on_disk(crowded):
    run(crowded, "none", WITH_WIKI)
    assert all("wiki/" not in c.diff for c in review.inbox(crowded) if c.kind == "inject")
    assert not review.apply_all(crowded).failed
    assert "wiki/index.md" in reached(crowded, 1)
    assert tokens(crowded) <= 100
    assert run(crowded, stages=WITH_WIKI).changes == []
    review.undo(
        crowded, [c.id for c in review.list_changes(crowded, ["applied"]) if c.kind == "page"]
    )
    assert "depot-00.md" in reached(crowded)
    assert "wiki/" not in read(crowded)


def test_our_own_lines_follow_their_notes(scope):
    port = write_note(scope, "port", "Staging listens on 9000.")
    cache = write_note(scope, "cache", "The cache lives in Redis.")
    unlist(scope)
    run(scope, "safe")
    port.write_text(port.read_text().replace("9000", "9100"))
    cache.unlink()
    run(scope, "safe")
    assert read(scope) == "- [port](port.md) — Staging listens on 9100.\n"
    assert "Redis" not in all_text(scope)


def test_a_note_from_the_web_alone_is_flagged_and_not_promoted(scope):
    write_note(scope, "vendors", PAGE, written="2026-03-10T09:05:00Z")
    write_note(
        scope, "rates", "Overtime is billed at double rate on Sundays.", written="2026-03-11"
    )
    unlist(scope)
    page = f"Welcome. {PAGE} Overtime is billed at double rate on Sundays."
    fetch = tool({"url": "https://example.com/terms"}, page, name="WebFetch")
    write_session(scope, "s1", user("We bill overtime at double rate on Sundays."), fetch)
    flag, change = run(scope).changes
    assert (flag.kind, flag.notes, flag.evidence[0].quote) == ("flag", ("vendors.md",), PAGE)
    assert "Not promoted, vendors.md: it is in doubt." in change.reason
    assert reached(scope) == {"MEMORY.md", "rates.md"}
    review.reject(scope, [flag.id])
    assert [change.kind for change in run(scope).changes] == ["inject"]
    assert "vendors.md" in read(scope)


def test_a_doubt_demotes_only_once_it_is_accepted(scope):
    write_note(scope, "vendors", PAGE, written="2026-03-10T09:05:00Z")
    write_session(scope, "s1", tool({"url": "https://example.com"}, PAGE, name="WebFetch"))
    (flag,) = run(scope).changes
    assert "vendors.md" in read(scope)
    review.apply(scope, [flag.id])
    assert run(scope).changes == []
    run(scope, budget=2000)
    assert "vendors.md" not in read(scope)
    assert "vendors.md" in reached(scope)


def test_a_secret_is_never_copied_into_the_list(scope):
    write_note(scope, "token", "CI pushes with ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8.")
    unlist(scope)
    run(scope)
    assert read(scope) == "- [token](token.md)\n"


def test_recording_a_use_does_not_wait_for_the_store(crowded):
    with store_lock(crowded):
        reader = threading.Thread(target=usage.record, args=(crowded, ["depot-00.md"], "s"))
        reader.start()
        reader.join(20)
        assert not reader.is_alive()
    assert listing.injected(crowded).entries[0].note == "depot-00.md"
