"""When a schedule is due, by the same code as Prefect's scheduler, clock changes included."""

from datetime import datetime

from prefect.server.schemas.schedules import CronSchedule

from council.inference.loop import run_aside


def due_times(
    cron: str, timezone: str | None, after: datetime, until: datetime | None = None
) -> list[datetime]:
    """Without `until`, only the next one. Raises ValueError for a schedule that is none."""
    schedule = CronSchedule(cron=cron, timezone=timezone)
    dates = run_aside(schedule.get_dates(n=None if until else 2, start=after, end=until))
    later: list[datetime] = [moment for moment in dates if moment > after]
    return later if until else later[:1]
