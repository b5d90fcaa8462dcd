"""Many unreviewed nights with a noisy model leave the notes whole."""

from tests.support.drift import BUDGET, live


def test_forty_noisy_nights_lose_no_fact_multiply_no_note_and_flip_nothing(scope):
    """https://github.com/MarimerLLC/rockbot/pull/506"""
    mornings = []
    for morning in live(scope, 40):
        assert (morning.lost, morning.false) == ([], []), f"night {len(mornings)}"
        assert morning.tokens <= BUDGET
        mornings.append(morning)
    assert max(morning.notes for morning in mornings) <= mornings[0].notes + 1
    assert 5 * sum(m.stale for m in mornings) < sum(m.stale_without for m in mornings)
