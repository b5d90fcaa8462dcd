"""Review in headless Chromium, with the files checked afterwards."""

import pytest
from playwright.sync_api import expect

from consolidation.api import listing, night, review
from consolidation.api.views import cards
from consolidation.changes.model import Status
from consolidation.focus import Focus
from consolidation.stages.ingest import ingest
from consolidation.store.database import store_lock
from consolidation.tally import Tally
from tests.support.browser import chromium, in_browser, new_page
from tests.support.files import snapshot, user, write_note, write_session
from tests.support.proposed import correct
from tests.web.test_pages import propose_notes

pytestmark = in_browser
expect.set_options(timeout=30_000)

TABS = ("inbox", "history", "notes", "wiki", "list", "nights", "search?q=staging")


@pytest.fixture(scope="module")
def tab():
    """One tab for all tests, since opening one costs more than most of them do."""
    with chromium() as browser, new_page(browser) as opened:
        faults = opened.faults = []
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("console", lambda said: "Security Policy" in said.text and faults.append(said))
        yield opened


@pytest.fixture
def page(tab, pending, server):
    """The inbox. No test may raise a script error, break the page's policy or leave loopback."""
    tab.faults.clear()
    tab.blocked.clear()
    tab.set_viewport_size({"width": 1280, "height": 720})
    tab.emulate_media(color_scheme="light")
    tab.goto(server.url)
    yield tab
    assert tab.faults + tab.blocked == []


def card(page, change):
    return page.locator(f"#change-{change.id}")


def settle(page):
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")


def click(page, within, name):
    within.get_by_role("button", name=name).click()
    settle(page)


def keys(page, *pressed):
    for key in pressed:
        page.keyboard.press(key)


def text(scope, name):
    return (scope.memory / f"{name}.md").read_text("utf-8")


def status(scope, change):
    return review.find(scope, [change.id])[0].status


def test_accept_edit_reject_and_undo_reach_the_files(page, scope, pending):
    before = snapshot(scope.memory)
    expect(page.locator(".card h2")).to_have_text(["fax.md", "port.md", "day.md", "owner.md"])
    port = card(page, pending.port)
    expect(port.locator("del mark").first).to_have_text("5433")
    expect(port.locator("ins mark").first).to_have_text("6543")
    expect(port.locator(".scene mark")).to_have_text("staging moved to port 6543")
    expect(port.locator(".scene")).to_contain_text("I will connect to staging on 5433.")

    click(page, card(page, pending.fax), "Reject")
    assert status(scope, pending.fax) is Status.REJECTED
    assert snapshot(scope.memory) == before

    click(page, port, "Accept")
    assert "port 6543. It is rebuilt weekly." in text(scope, "port")
    assert "5433" not in text(scope, "port") + text(scope, "MEMORY")

    day = card(page, pending.day)
    day.get_by_text("Edit").click()
    day.get_by_role("textbox").fill("Deploys happen on Thursdays after lunch.")
    click(page, day, "Save and accept")
    assert text(scope, "day").endswith("\nDeploys happen on Thursdays after lunch.\n")
    expect(page.locator("#tabs .count")).to_have_text("1")

    click(page, page.get_by_role("status"), "Undo")
    page.get_by_role("link", name="History").click()
    click(page, card(page, pending.port), "Undo")
    expect(card(page, pending.port)).to_contain_text("undone")
    assert snapshot(scope.memory) == before


def test_the_keyboard_alone_clears_the_inbox_without_waiting(page, scope, pending):
    with store_lock(scope):  # As if a night held the store, so that the decisions pile up.
        keys(page, "r", "a", "a", "e", "Control+a")
        page.keyboard.insert_text("The billing service belongs to the data team.")
        keys(page, "Control+Enter")
    expect(page.get_by_role("heading", name="Nothing to review")).to_be_visible()
    assert "by fax" in text(scope, "fax")
    assert "6543" in text(scope, "port")
    assert "Thursdays" in text(scope, "day")
    assert text(scope, "owner").endswith("\nThe billing service belongs to the data team.\n")
    keys(page, "u")
    expect(page.get_by_role("status")).to_contain_text("Undid")
    assert "data team" not in text(scope, "owner")
    assert "Thursdays" in text(scope, "day")
    keys(page, "2")
    expect(page.locator("h1")).to_have_text("History")


def test_many_are_accepted_at_once_and_a_flag_is_dismissed_in_place(page, scope, pending):
    keys(page, "r", "u")
    expect(page.get_by_role("status")).to_contain_text("Reopened the change to fax.md")
    keys(page, "x", "j", "x", "A")
    settle(page)
    expect(page.locator(".card h2")).to_have_text(["fax.md", "owner.md"])
    assert "6543" in text(scope, "port")
    assert "Thursdays" in text(scope, "day")
    click(page, card(page, pending.owner), "Dismiss")
    assert status(scope, pending.owner) is Status.REJECTED
    page.once("dialog", lambda question: question.accept())
    click(page, page, "Accept all 1")
    assert not (scope.memory / "fax.md").exists()


def test_a_key_decides_nothing_that_is_off_the_screen(page, scope, pending):
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    keys(page, "a")
    expect(page.locator(".card.current")).to_be_in_viewport()
    assert page.locator("main").get_attribute("aria-busy") is None
    assert status(scope, pending.fax) is Status.PROPOSED


def test_a_conflict_is_explained_and_the_other_writers_text_stays(page, scope, pending):
    theirs = text(scope, "port").replace("5433", "7000")
    (scope.memory / "port.md").write_text(theirs, "utf-8")
    click(page, card(page, pending.port), "Accept")
    click(page, card(page, pending.day), "Accept")
    expect(page.get_by_role("status")).to_contain_text("Nothing of that was written")
    page.get_by_role("link", name="See the conflicts").click()
    expect(card(page, pending.port)).to_contain_text("the other writer's text stays")
    assert text(scope, "port") == theirs


def test_a_note_is_edited_pinned_and_deleted_and_a_refused_edit_is_kept(page, scope):
    page.get_by_role("link", name="Notes").click()
    note = page.locator(".note", has_text="day.md")
    note.get_by_text("Edit").click()
    note.get_by_label("The note's text").fill("Deploys happen daily.")
    click(page, note, "Save")
    assert text(scope, "day").endswith("\nDeploys happen daily.\n")
    click(page, note, "Pin")
    assert listing.pinned(scope) == {"day.md"}
    click(page, note, "Delete")
    assert not (scope.memory / "day.md").exists()
    assert "day.md" not in text(scope, "MEMORY")

    note = page.locator(".note", has_text="fax.md")
    note.get_by_text("Edit").click()
    note.get_by_label("The note's text").fill("Invoices are sent by post.")
    theirs = text(scope, "fax").replace("by fax", "by e-mail")
    (scope.memory / "fax.md").write_text(theirs, "utf-8")
    click(page, note, "Save")
    expect(page.get_by_role("status")).to_contain_text("changed or gone since it was shown")
    expect(note.get_by_label("The note's text")).to_have_value("Invoices are sent by post.")
    assert text(scope, "fax") == theirs


def test_no_key_press_is_lost_even_past_the_end_of_the_page(page, scope):
    propose_notes(scope, range(cards.PAGE_SIZE))
    page.reload()
    with store_lock(scope):
        keys(page, *"a" * (cards.PAGE_SIZE + 2), "r")
    expect(page.locator(".card")).to_have_count(1)
    settle(page)
    assert page.locator(".notice.bad").count() == 0
    decided = [len(review.list_changes(scope, [s])) for s in (Status.APPLIED, Status.REJECTED)]
    assert decided == [cards.PAGE_SIZE + 2, 1]


def test_no_button_moves_when_its_card_becomes_current(page):
    measure = """item => {
        const places = () => JSON.stringify(
            [...item.querySelectorAll("button, summary")].map((b) => b.getBoundingClientRect()));
        const before = places();
        item.focus({preventScroll: true});
        return item.matches(".current") && places() === before;
    }"""
    base = page.url.removesuffix("inbox")
    for view in ("inbox", "notes", "list"):
        page.goto(base + view)
        assert page.locator("[data-item]").nth(1).evaluate(measure), view


def test_no_key_and_no_other_decision_loses_typed_text(page, scope, pending):
    port, typed = card(page, pending.port), "Staging listens on port 7000.\nAsk Ana."
    port.get_by_text("Edit").click()
    port.get_by_role("textbox").fill(typed)
    keys(page, "Tab", "a", "r", "2")
    port.locator("h2").click()
    keys(page, "a", "r")
    page.get_by_role("button", name="Accept all").click()
    expect(page.get_by_role("status")).to_contain_text("Save or cancel your edit first")
    assert len(review.inbox(scope)) == 4
    review.reject(scope, [pending.port.id])
    click(page, card(page, pending.fax), "Reject")
    expect(port.get_by_role("textbox")).to_have_value(typed)
    review.reopen(scope, [pending.port.id])
    click(page, port, "Save and accept")
    assert f"{typed} It is rebuilt weekly." in text(scope, "port")


def test_typing_the_old_words_back_is_a_rejection_that_can_be_taken_back(page, scope, pending):
    day = card(page, pending.day)
    day.get_by_text("Edit").click()
    day.get_by_role("textbox").fill("Deploys happen on Tuesdays.")
    click(page, day, "Save and accept")
    assert status(scope, pending.day) is Status.REJECTED
    click(page, page.get_by_role("status"), "Undo")
    expect(day).to_be_visible()


def test_an_index_line_follows_an_edit_or_is_offered_beside_it(page, scope, pending):
    index = scope.memory / "MEMORY.md"
    index.write_text("- [Tuesday deploys](day.md) — each Tuesday, says Ana\n")
    page.goto(page.url.replace("inbox", "note?id=day.md"))
    note = page.locator(".note")

    def save(body):
        note.get_by_text("Edit").click()
        note.get_by_label("The note's text").fill(body)
        click(page, note, "Save")

    save("Deploys happen on Fridays.")
    assert index.read_text() == "- [Friday deploys](day.md) — each Friday, says Ana\n"
    save("Ship whenever it is ready.")
    assert "Fridays" in text(scope, "day")
    expect(note.get_by_label("The index title of day.md")).to_be_focused()
    note.get_by_label("The index title of day.md").fill("Shipping [any day")
    click(page, note, "Save")
    assert index.read_text() == "- [Shipping \\[any day](day.md) — each Friday, says Ana\n"
    assert text(scope, "day").count("Ship whenever it is ready.") == 2


def test_text_is_never_markup_and_every_page_fits_a_phone(page, scope):
    markup = (
        '</textarea><b class="smuggled">bold</b><script>document.title = "ran"</script> '
        "![chart](/static/smuggled.png) [go](javascript:void(0)) " + "wide" * 40
    )
    write_note(scope, 'a"<b class=smuggled>', f"Staging shows {markup} in 2 places.")
    write_note(scope, "staging-login", "The login is in the vault.")
    write_session(scope, "markup", user(f"Staging shows {markup} in 3 places."))
    ingest(scope, Tally())
    night.run(scope.with_options(apply="safe"), Focus(stages=("wiki",)))
    correct(scope, "2 places", "3 places", markup, reason=markup)
    page.set_viewport_size({"width": 360, "height": 700})
    base = page.url.removesuffix("inbox")
    pages = [f"wiki?path=wiki/{file.name}" for file in (scope.memory / "wiki").iterdir()]
    shown_in = []
    for view in (*TABS, "session?id=markup", *pages):
        assert page.goto(base + view).ok
        assert page.locator(".smuggled, main script, [src*=smuggled], [href^=java]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
        if "<script>" in page.locator("main").inner_text():
            shown_in.append(view.partition("?")[0])
    assert {"inbox", "notes", "wiki", "search", "session"} <= set(shown_in)


def test_the_page_follows_the_systems_theme_until_one_is_chosen(page):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.get_by_role("button", name="Theme").click()
    page.reload()
    assert background() == light
