"""The page of what is known of one thing."""

import consolidation
from tests.support.files import write_note


def test_a_thing_has_its_facts_and_history_as_text(scope, pending, client):
    write_note(scope, "odd", "The staging banner from Ines is <script>alert(1)</script>.")
    assert "Pending correction" in client.get("about", params={"name": "staging"}).text
    consolidation.apply(scope, [pending.port.id])
    page = client.get("about", params={"name": "staging"}).text
    now, history = page.split('<h2 class="section">History</h2>')
    assert "port 6543" in now and "port 5433" not in now and "port 5433" in history
    assert "<script>alert" not in page and "&lt;script&gt;alert" in page
    earlier = client.get("about", params={"name": "staging", "as_of": "2026-03-02"}).text
    assert "from Ines" in earlier and "History</h2>" not in earlier
    assert "about?name=Ines" in client.get("about").text
    assert "is no date" in client.get("about", params={"name": "x", "as_of": "soon"}).text
