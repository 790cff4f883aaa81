"""What a scan changed."""

from duckdb import DuckDBPyConnection as Connection

from council.history.reading import Record, records
from council.history.schema import literal

_NOTABLE_MOVE = 10


def changes_in(database: Connection, scan_id: str) -> list[Record]:
    """Subjects whose answer differs from their last one, those that changed side first.

    A failure is no answer: it is neither a change, nor what a later answer is compared with. Of a
    subject's several dates in one scan, the latest counts.
    """
    scan = literal(scan_id)
    query = f"""
        WITH answered AS NOT MATERIALIZED (FROM verdicts WHERE status NOT IN ('incomplete', 'rejected')),
        superseded AS (
            SELECT scan_id, subject_id, snapshot FROM answered
            SEMI JOIN (FROM answered WHERE snapshot > 1) USING (scan_id, subject_id)
            QUALIFY as_of < max(as_of) OVER (PARTITION BY scan_id, subject_id)
        ), answers AS NOT MATERIALIZED (
            SELECT *, coalesce(verdict, status) AS answer
            FROM answered ANTI JOIN superseded USING (scan_id, subject_id, snapshot)
        ), pairs AS (
            SELECT new.subject_id, new.snapshot, old.scan_id AS scan_before, old.snapshot AS snapshot_before,
                old.answer AS before, new.answer AS after,
                new.conviction, new.action, coalesce(new.rationale, new.reason) AS why,
                coalesce(new.judge_favourable <> old.judge_favourable, false) AS changed_side,
                new.p_favourable - old.p_favourable AS shift
            FROM (FROM answers WHERE scan_id = {scan}) AS new
            ASOF JOIN answers AS old
            ON old.pack = new.pack AND old.subject_id = new.subject_id AND new.judged_at > old.judged_at
            WHERE before <> after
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
        SELECT pairs.* EXCLUDE (snapshot_before), coalesce(moved, []) AS moved
        FROM pairs LEFT JOIN moves USING (subject_id)
        ORDER BY changed_side DESC, abs(shift) DESC NULLS LAST, subject_id"""
    return list(records(database.execute(query)))
