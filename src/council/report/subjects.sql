-- One row a subject of the scan $scan: what the table shows, and as JSON what opening it shows.
WITH own AS (FROM verdicts WHERE scan_id = $scan),
personas AS (
    SELECT subject_id, snapshot, list({
        id: persona_id, title: title, status: status, median: round(median, 1), spread: round(spread, 1),
        reused: reused, saw: left(saw, 3000), cause: cause, scores: coalesce(scores, []),
        findings: coalesce(findings, [])
    } ORDER BY position) AS personas
    FROM (FROM persona_results WHERE scan_id = $scan)
    LEFT JOIN (
        SELECT subject_id, snapshot, persona_id, list(round(score, 1)) AS scores
        FROM samples WHERE scan_id = $scan GROUP BY ALL
    ) USING (subject_id, snapshot, persona_id)
    LEFT JOIN (
        SELECT subject_id, snapshot, persona_id,
            list({text: text, fields: fields, problem: problem, passage: passage, page: page, section: section}
                ORDER BY position) AS findings
        FROM findings WHERE scan_id = $scan GROUP BY ALL
    ) USING (subject_id, snapshot, persona_id)
    GROUP BY ALL
),
pairs AS (
    SELECT subject_id, snapshot,
        list({first: first_persona, second: second_persona, state: state, meaning: meaning} ORDER BY priority) AS pairs
    FROM tensions WHERE scan_id = $scan GROUP BY ALL
),
feeds AS (
    SELECT subject_id, snapshot, list({
        feed: feed, service: service, title: title, freshness: freshness, fields: fields,
        'at': epoch_ms(fetched_at), cause: cause
    } ORDER BY position) AS feeds,
    list(title ORDER BY position) FILTER (freshness = 'unavailable') AS unavailable
    FROM feed_reads WHERE scan_id = $scan GROUP BY subject_id, snapshot
),
past AS (
    SELECT subject_id, own.snapshot, max_by({
        'at': epoch_ms(past.as_of), answer: coalesce(past.verdict, past.status), p: round(past.p_favourable, 3)
    }, past.as_of, 60) AS history
    FROM own JOIN verdicts AS past USING (pack, subject_id)
    WHERE if(past.scan_id = own.scan_id, past.as_of <= own.as_of, past.judged_at <= own.judged_at)
    GROUP BY ALL
),
talks AS (
    SELECT subject_id, snapshot, max_by(document, started_at) AS discussion,
        max_by(coalesce(answer, status), started_at) AS discussed
    FROM discussions WHERE scan_id = $scan GROUP BY ALL
)
SELECT
    json_object(
        'id', subject_id, 'snapshot', snapshot,
        'day', if(max(snapshot) OVER (PARTITION BY subject_id) > 1, as_of::DATE, NULL),
        'name', left(coalesce(fields ->> 'name', fields ->> 'title', fields ->> 'text'), 80),
        'status', status, 'verdict', verdict,
        'favourable', if(fit IS NULL, judge_favourable, p_favourable > 0.5), 'conviction', round(conviction, 6),
        'action', action, 'p', round(p_favourable, 4), 'why', concat_ws(' ', reason, rationale),
        'new', len(history) = 1, 'unavailable', coalesce(unavailable, []), 'discussed', discussed
    )::VARCHAR,
    json_object(
        'personas', coalesce(personas, []), 'pairs', coalesce(pairs, []), 'feeds', coalesce(feeds, []),
        'history', history, 'discussion', discussion, 'fit', fit, 'judge', judge_verdict
    )::VARCHAR
FROM own
JOIN (SELECT subject_id, snapshot, position, fields FROM subjects WHERE scan_id = $scan) USING (subject_id, snapshot)
LEFT JOIN personas USING (subject_id, snapshot)
LEFT JOIN pairs USING (subject_id, snapshot)
LEFT JOIN feeds USING (subject_id, snapshot)
LEFT JOIN past USING (subject_id, snapshot)
LEFT JOIN talks USING (subject_id, snapshot)
ORDER BY position
