"""How the injected lists of other tools have failed."""

from consolidation.api import listing
from tests.support.files import assistant, tool, user, write_note, write_session
from tests.support.lists import all_text, reached, read, run, tokens


def test_the_newest_important_line_lands_inside_the_hosts_limit(scope):
    """https://github.com/anthropics/claude-code/issues/40210"""
    for n in range(229):
        write_note(scope, f"n{n}", f"Host h{n} is in rack {n}.")
    write_note(scope, "rule", "Never force-push.", written="2026-04-01", kind="feedback")
    run(scope, budget=50_000)
    assert len(read(scope).splitlines()) <= 200
    assert "Never force-push." in listing.injected(scope, ranked=False).text
    assert {f"n{n}.md" for n in range(229)} <= reached(scope)


def test_a_short_index_of_wide_characters_is_made_to_fit_and_the_overflow_is_reported(scope):
    """https://github.com/anthropics/claude-code/issues/57574"""
    hooks = [f"规则{n}号：" + "部署之前先运行测试🚀" * 20 for n in range(120)]
    for n, hook in enumerate(hooks):
        write_note(scope, f"n{n}", hook, hook=hook)
    assert len(read(scope).encode("utf-16-le")) // 2 > 25_000
    report = run(scope, budget=50_000)
    assert len(read(scope).encode()) <= 25_000
    assert any(notice.startswith("Overflow") for notice in report.notices)
    assert all(hook in all_text(scope) for hook in hooks)
    assert listing.injected(scope, ranked=False).overflow == ""


def test_nights_of_shell_and_config_noise_promote_nothing(scope):
    """https://github.com/openclaw/openclaw/issues/142393"""
    (scope.memory / "memory").mkdir()
    (scope.memory / "MEMORY.md").write_text("Ann runs the night shift.\n")
    for day in range(10, 13):
        daily = scope.memory / "memory" / f"2026-03-{day}.md"
        daily.write_text(f"- Ran `ls /tmp/job{day}`.\n- Config has `retries = {day}`.\n")
        turns = tool(f"cat {daily}", daily.read_text()), tool("cat app.ini", f"retries = {day}")
        write_session(scope, f"s{day}", user("go"), *turns, start=f"2026-03-{day}T09:00:00Z")
        run(scope, stages=("learn", "repair", "promote"), budget=100)
    assert read(scope) == "Ann runs the night shift.\n"


def test_a_repeated_preference_is_promoted_and_a_refusal_has_its_reason(scope):
    """https://github.com/openclaw/openclaw/issues/96118"""
    for n in range(90):
        write_note(scope, f"rack-{n}", f"The host named node{n} stands in rack {n} of the hall.")
    for day in (10, 11, 12):
        turns = user("I prefer pnpm for installing packages."), assistant("Understood.")
        write_session(scope, f"s{day}", *turns, start=f"2026-03-{day}T09:00:00Z")
    run(scope, stages=("learn", "check", "repair", "promote"), budget=2000)
    assert "pnpm" in read(scope)
    assert tokens(scope) <= 2000
    kept_out = listing.injected(scope.with_options(budget=2000)).kept_out
    assert kept_out
    assert all(note.reason.startswith("no room; dated 2026-03-01") for note in kept_out)
