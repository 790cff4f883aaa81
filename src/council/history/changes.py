"""What a scan changed."""

from duckdb import DuckDBPyConnection as Connection

from council.history.reading import Record, records
from council.history.schema import literal
from council.history.terms import Terms

_NOTABLE_MOVE = 10


def earlier_scan(database: Connection, scan_id: str, same_source: bool = False) -> Record | None:
    """The scan that this one is compared with. For a nightly one, that is the night before."""
    query = f"""
        SELECT old.scan_id, old.started_at, old.finished_at,
            coalesce(new.nightly AND old.nightly AND old.finished_at IS NOT NULL, false) AS is_last_night
        FROM scans AS new JOIN scans AS old ON old.pack = new.pack AND old.started_at < new.started_at
        WHERE new.scan_id = {literal(scan_id)} AND (NOT {same_source} OR old.source = new.source)
        ORDER BY is_last_night DESC, old.started_at DESC LIMIT 1"""
    return next(records(database.execute(query)), None)


def departures(database: Connection, scan_id: str) -> list[str]:
    """The subjects that the same list or file held last time, and no longer does."""
    if not (earlier := earlier_scan(database, scan_id, same_source=True)):
        return []
    own = literal(scan_id)
    query = f"""SELECT subject_id FROM subjects
        WHERE scan_id = {literal(earlier["scan_id"])}
            AND subject_id NOT IN (SELECT subject_id FROM subjects WHERE scan_id = {own})
            AND (SELECT finished_at IS NOT NULL FROM scans WHERE scan_id = {own})
        GROUP BY subject_id ORDER BY min(position)"""
    return [subject_id for (subject_id,) in database.execute(query).fetchall()]


def changes_in(database: Connection, scan_id: str, subject_id: str | None = None) -> list[Record]:
    """Subjects whose answer or action differs from their last one, those that changed side first.

    A failure is no answer: it is neither a change, nor what a later answer is compared with. Of a
    subject's several dates in one scan, the latest counts.
    """
    scan, earlier = literal(scan_id), earlier_scan(database, scan_id)
    if not earlier:
        return []
    known = (
        f"judged_at <= {literal(earlier['finished_at'])}" if earlier["is_last_night"] else "true"
    )
    wanted = f"subject_id = {literal(subject_id)}" if subject_id else "true"
    query = f"""
        WITH answered AS NOT MATERIALIZED (
            FROM verdicts WHERE status NOT IN ('incomplete', 'rejected') AND {wanted}
        ), superseded AS (
            SELECT scan_id, subject_id, snapshot FROM answered
            SEMI JOIN (FROM answered WHERE snapshot > 1) USING (scan_id, subject_id)
            QUALIFY as_of < max(as_of) OVER (PARTITION BY scan_id, subject_id)
        ), answers AS NOT MATERIALIZED (
            SELECT *, coalesce(verdict, status) AS answer
            FROM answered ANTI JOIN superseded USING (scan_id, subject_id, snapshot)
        ), pairs AS (
            SELECT new.subject_id, new.snapshot, old.scan_id AS scan_before, old.snapshot AS snapshot_before,
                old.answer AS before, new.answer AS after, old.action AS action_before,
                new.conviction, new.action, coalesce(new.rationale, new.reason) AS why,
                coalesce(new.judge_favourable <> old.judge_favourable, false) AS changed_side,
                new.p_favourable - old.p_favourable AS shift
            FROM (FROM answers WHERE scan_id = {scan}) AS new
            ASOF JOIN (FROM answers WHERE {known}) AS old
            ON old.pack = new.pack AND old.subject_id = new.subject_id AND new.judged_at > old.judged_at
            WHERE before <> after OR old.action IS DISTINCT FROM new.action
        ), moves AS (
            SELECT subject_id, list(
                {{'persona': new.title, 'before': round(old.median), 'after': round(new.median)}}
                ORDER BY abs(new.median - old.median) DESC NULLS LAST
            )[:3] AS moved
            FROM pairs
            JOIN (FROM persona_results WHERE scan_id = {scan}) AS new USING (subject_id, snapshot)
            JOIN (
                SELECT scan_id AS scan_before, snapshot AS snapshot_before, subject_id, persona_id, median
                FROM persona_results
            ) AS old USING (scan_before, snapshot_before, subject_id, persona_id)
            WHERE abs(new.median - old.median) >= {_NOTABLE_MOVE}
                OR (new.median IS NULL) <> (old.median IS NULL)
            GROUP BY subject_id
        )
        SELECT pairs.* EXCLUDE (snapshot_before), coalesce(moved, []) AS moved,
            old.fields AS old_fields, new.fields AS new_fields, new.as_of::DATE AS day
        FROM pairs LEFT JOIN moves USING (subject_id)
        JOIN (FROM subjects WHERE scan_id = {scan}) AS new USING (subject_id, snapshot)
        JOIN (
            SELECT scan_id AS scan_before, snapshot AS snapshot_before, subject_id, fields FROM subjects
        ) AS old USING (scan_before, snapshot_before, subject_id)
        ORDER BY changed_side DESC, abs(shift) DESC NULLS LAST, subject_id"""
    changes, terms = list(records(database.execute(query))), Terms.of_scan(database, scan_id)
    for change in changes:
        old, new, day = map(change.pop, ("old_fields", "new_fields", "day"))
        moved = [one["persona"] for one in change["moved"]]
        change["inputs"] = terms.inputs_changed(old, new, day, moved)
    return changes


def change_in_words(change: Record) -> tuple[str, str]:
    """Before and after, with the actions where those alone differ."""
    if change["before"] != change["after"]:
        return change["before"], change["after"]
    first, second = (
        f"{change['after']} ({change[key] or 'no action'})" for key in ("action_before", "action")
    )
    return first, second
