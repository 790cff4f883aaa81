-- One row an outcome, with the subject that it is about. Of several verdicts on that subject, the
-- latest of $method stands for it, since that needs no model call.
-- People's decisions join any other labels, and overrule them. They never join measured outcomes.
WITH wanted AS (
    SELECT $outcome AS outcome
    UNION SELECT 'review' WHERE NOT EXISTS (FROM outcomes WHERE pack = $pack AND name = $outcome AND value IS NOT NULL)
),
scanned AS (
    SELECT subject_id, known.as_of, fields, empty, true AS dated, outcome_as_of,
        if(outcome_dated, observed_at, NULL) AS observed_at, favourable, label,
        outcome_verdict AS verdict, reviewed, scan_id, snapshot, coalesce(hostile, false) AS hostile,
        method = $method AND p_favourable IS NOT NULL AS is_judged, judged_at, outcome = 'review' AS is_review
    FROM verdict_outcomes AS known
    JOIN subjects USING (scan_id, subject_id, snapshot)
    JOIN (SELECT scan_id, method FROM scans) USING (scan_id)
    WHERE pack = $pack AND outcome IN (FROM wanted) AND status NOT IN ('incomplete', 'rejected')
),
given AS (
    SELECT subject_id, own.as_of, fields, empty, own.dated, outcomes.as_of AS outcome_as_of,
        if(outcomes.dated, observed_at, NULL) AS observed_at, favourable, label, verdict,
        coalesce(reviewed, false) AS reviewed, false AS is_judged, false AS is_review
    FROM labelled_subjects AS own JOIN outcomes USING (pack, subject_id)
    WHERE pack = $pack AND name = $outcome
        AND outcomes.as_of IS NOT DISTINCT FROM if(own.dated, own.as_of::DATE, NULL)
),
chosen AS (
    FROM (FROM scanned UNION ALL BY NAME FROM given)
    QUALIFY row_number() OVER (
        PARTITION BY subject_id, outcome_as_of, observed_at, is_review
        ORDER BY is_judged DESC NULLS LAST, judged_at DESC NULLS LAST
    ) = 1 AND is_review = max(is_review) OVER (PARTITION BY subject_id)
    ORDER BY hash(subject_id, as_of) LIMIT $most
)
SELECT * FROM chosen
LEFT JOIN (
    SELECT scan_id, subject_id, snapshot, list(feed_reads ORDER BY position) AS feeds
    FROM feed_reads SEMI JOIN chosen USING (scan_id, subject_id, snapshot) GROUP BY ALL
) USING (scan_id, subject_id, snapshot)
ORDER BY as_of, subject_id
