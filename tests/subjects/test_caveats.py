from datetime import UTC, datetime, timedelta

import pytest

from council.subjects.subject import FeedState, Subject


@pytest.mark.parametrize(
    ("hours", "said"), [(0.2, "1 hour"), (47.4, "47 hours"), (47.8, "2 days"), (263.8, "10 days")]
)
def test_an_old_feeds_age_is_in_hours_and_then_in_whole_days(hours, said):
    now = datetime(2026, 6, 1, tzinfo=UTC)
    feed = FeedState(
        feed="fees",
        service="own",
        title="fees",
        freshness="stand_in",
        fields=[],
        fetched_at=now - timedelta(hours=hours),
    )
    subject = Subject(id="one", as_of=now, place="line 1", fields={}, feeds=[feed])
    assert subject.caveats() == [f"Out of date: fees ({said} old)."]
