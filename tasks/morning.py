"""What follows a nightly scan: the report, and the webhook."""

from council.tasks import artifacts
from council.tasks.common import STEP, RunLog
from prefect import task

from council.history.changes import change_in_words, changes_in, departures
from council.history.database import snapshot
from council.report.html import keep_report
from council.report.webhook import announce
from council.settings import load_settings


@task(name="report", task_run_name="write the report", **STEP)
def report(scan_id: str) -> None:
    RunLog().note(f"The report is {keep_report(load_settings().home, scan_id)}")


@task(name="changes", task_run_name="tell what changed", **STEP)
def tell_changes(scan_id: str) -> None:
    settings = load_settings()
    with snapshot(settings.home) as database:
        changes = changes_in(database, scan_id)
        gone = departures(database, scan_id)
    for change in changes:
        del change["inputs"]  # The subjects' own data stays at home.
    rows = [(one["subject_id"], *change_in_words(one), one["why"]) for one in changes]
    artifacts.table("changes", f"{len(rows):,} changed", ("Subject", "Before", "Now", "Why"), rows)
    if changes or gone:
        lines = [f"{subject}: {before} → {after}" for subject, before, after, _ in rows]
        announce(
            settings,
            RunLog(),
            "changed",
            ["Verdicts changed.", *lines, *(f"{subject}: gone" for subject in gone)],
            scan_id=scan_id,
            changes=changes,
            departures=gone,
        )
