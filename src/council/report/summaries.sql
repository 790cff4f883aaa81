-- What the table shows of each of the scan's subjects for which $chosen holds.
WITH own AS (FROM verdicts WHERE scan_id = $scan AND $chosen),
gaps AS (
    SELECT subject_id, snapshot, list(title ORDER BY position) AS unavailable
    FROM feed_reads WHERE scan_id = $scan AND $chosen AND freshness = 'unavailable' GROUP BY ALL
),
known AS (
    SELECT subject_id, min(judged_at) AS first_judged FROM verdicts
    WHERE $chosen AND scan_id <> $scan AND pack = $pack GROUP BY ALL
),
talks AS (
    SELECT subject_id, snapshot, max_by(coalesce(answer, status), started_at) AS discussed
    FROM discussions WHERE scan_id = $scan GROUP BY ALL
)
SELECT position, subject_id AS id, snapshot, fields, status, verdict, action, discussed,
    if(max(snapshot) OVER (PARTITION BY subject_id) > 1, as_of::DATE::VARCHAR, NULL) AS day,
    if(fit IS NULL, judge_favourable, p_favourable > 0.5) AS favourable,
    round(conviction, 6) AS conviction, round(p_favourable, 4) AS p, concat_ws(' ', reason, rationale) AS why,
    coalesce(first_judged > judged_at, true) AND snapshot = 1 AS new, coalesce(unavailable, []) AS unavailable
FROM own
JOIN (
    SELECT subject_id, snapshot, position, fields FROM subjects WHERE scan_id = $scan AND $chosen
) USING (subject_id, snapshot)
LEFT JOIN gaps USING (subject_id, snapshot)
LEFT JOIN known USING (subject_id)
LEFT JOIN talks USING (subject_id, snapshot)
ORDER BY position
