"""What a search of events finds, and in what order."""

from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from consolidation.search.dates import named_period
from consolidation.search.events import EventSearch
from consolidation.transcripts.events import Source
from tests.support.stored import store_events


def texts(matches):
    return [match.event.text for match in matches]


def apart(scope, *said, **details):
    """Store each text with unrelated talk after it, so that none lends another its words."""
    store_events(scope, *(text for one in said for text in (one, "ok", "ok")), **details)


def test_any_form_of_a_word_is_found_in_any_script(plain):
    cases = {
        "deploying": "We deployed on Friday.",
        "cafe": "Meet at the Café.",
        "re\u0301sume\u0301": "Send the résumé.",
        "数据库": "我们把数据库迁移到了新的服务器",
        "タワー": "東京タワーの近くでpnpmを使う",
        "pnpm": "東京タワーの近くでpnpmを使う",
        "배포": "금요일에는 배포를 하지 않습니다",
        "猫": "我的猫很胖",
        "СЕРВЕР": "сервер упал",
        "to be or not to be": "To be or not to be.",
    }
    apart(plain, *dict.fromkeys(cases.values()), "数学的根据在仓库里")
    found = EventSearch(plain).find_many(list(cases))
    assert [texts(matches) for matches in found] == [[text] for text in cases.values()]


def test_an_exact_path_or_error_finds_itself_before_texts_with_its_words(plain):
    padding = "collected 41 items and some more output " * 60
    path, error = "src/app/models.py", "KeyError: 'user_id'"
    apart(plain, "src/models/app.py app models src", "src app model py", "user id keyerror")
    apart(plain, f"{padding} {path}", f"{padding} {error}", source="tool")
    search = EventSearch(plain)
    for query in (path, error):
        assert texts(search.find(query, limit=1)) == [f"{padding} {query}"]


def test_any_query_string_is_safe(plain):
    store_events(plain, "alpha AND beta", "gamma")
    search = EventSearch(plain, live=True)
    assert texts(search.find('alpha NOT -beta" (source:tool')) == ["alpha AND beta"]
    awkward = [
        "",
        " ",
        "*",
        "\0",
        "\ud800",
        "x" * 9000,
        "a " * 9000,
        "9999-12-31",
        "31 Feb",
        "2026-13",
    ]
    assert search.find_many(awkward) == [[] for _ in awkward]

    @settings(max_examples=4)
    @given(st.lists(st.text(st.characters(codec=None)), min_size=30, max_size=30))
    def answers_each(queries):
        for matches in search.find_many([f"gamma {query}" for query in queries]):
            assert "gamma" in texts(matches)

    answers_each()


def test_a_neighbour_lends_its_words_but_makes_no_match(plain):
    store_events(plain, "Which port does staging use?", "The database is on 5433.", "Thanks.")
    store_events(plain, "The database is on 5432.", session="later", start="2026-04-01T09:00")
    found = texts(EventSearch(plain).find("staging database"))
    assert found.index("The database is on 5433.") < found.index("The database is on 5432.")
    assert "Thanks." not in found


def test_a_label_that_the_query_names_counts_for_more_than_a_mention(plain):
    apart(plain, "Ana: my bike is red, Bo", "Bo: my bike is red, Ana")
    search = EventSearch(plain)
    for name in ("Ana", "Bo"):
        assert texts(search.find(f"What colour is {name}'s bike?"))[0].startswith(name)


def test_filters_apply_before_the_limit(plain):
    store_events(plain, "a long remark that mentions redis once", start="2026-01-05T09:00")
    store_events(plain, *["redis evicts"] * 600, "redis", session="s2", source="tool")
    search, february = EventSearch(plain), datetime(2026, 2, 1, tzinfo=UTC)

    def ids(**filters):
        (matches,) = search.find_many(["redis evicts"], limit=1, **filters)
        return [match.event.id for match in matches]

    assert ids(sources=[Source.USER]) == ids(until=february) == [1]
    assert ids(after=601) == [602]
    assert ids(sources=[Source.USER], since=february) == ids(sources=[]) == []


def test_events_that_lie_far_apart_are_all_fetched(plain):
    store_events(plain, "redis", *["ok"] * 2100, "redis", "ok", "redis")
    assert {match.event.id for match in EventSearch(plain).find("redis")} == {1, 2102, 2104}


def test_only_a_live_search_favours_the_date_that_it_names(plain):
    store_events(plain, "the build broke", session="march", start="2026-03-10T09:00")
    store_events(plain, "the build broke", session="june", start="2026-06-10T09:00")
    for live, session in ((True, "march"), (False, "june")):
        best = EventSearch(plain, live=live).find("what broke in March?")[0]
        assert best.event.session == session


@pytest.mark.parametrize(
    ("query", "start", "days"),
    [
        ("on 2026-03-10", "2026-03-10", 1),
        ("the 3rd of May, 2023", "2023-05-03", 1),
        ("Sept 9, 2024", "2024-09-09", 1),
        ("February 2024", "2024-02-01", 29),
        ("in december", "2025-12-01", 31),
        ("during 2025", "2025-01-01", 365),
    ],
)
def test_dates_are_read_in_their_usual_forms(query, start, days):
    period = named_period(query, lambda: datetime(2026, 6, 1, tzinfo=UTC))
    assert datetime.fromtimestamp(period.start, UTC).date().isoformat() == start
    assert period.end - period.start == days * 86_400


@pytest.mark.parametrize("query", ["it may fail", "port 2024", "logs/2026-03-10.txt", "3 markets"])
def test_other_words_and_numbers_are_no_dates(query):
    assert named_period(query, lambda: datetime(2026, 6, 1, tzinfo=UTC)) is None


def test_meaning_finds_the_users_turn_and_nonsense_finds_nothing(scope, with_model):
    wish = "Please cancel our monthly plan."
    apart(scope, wish, "The parcel came broken.", "a8f3kq zzx_9 qqq", "デプロイは金曜日に行わない")
    search = EventSearch(scope)
    assert texts(search.find("stop the subscription"))[0] == wish
    assert search.find_many(["stop subscription"], meaning=False) == [[]]
    assert search.find("stop subscription", sources=[Source.TOOL]) == []
    assert search.find_many(["stop subscription"], after=1) == [[]]
    assert search.find_many(["xyzzy zzzqqq", "東京の天気", "volcano geology", "?!"]) == [[]] * 4
