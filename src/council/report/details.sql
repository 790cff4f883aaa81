-- What opening a subject shows, for each of the scan's subjects for which $chosen holds.
WITH own AS (FROM verdicts WHERE scan_id = $scan AND $chosen),
personas AS (
    SELECT subject_id, snapshot, list({
        id: persona_id, title: title, status: status, median: round(median, 1), spread: round(spread, 1),
        reused: reused, saw: if(len(saw) > 3000, left(saw, 3000) || ' …', saw), cause: cause,
        scores: coalesce(scores, []), findings: coalesce(findings, []), steps: coalesce(steps, [])
    } ORDER BY position) AS personas
    FROM (FROM persona_results WHERE scan_id = $scan AND $chosen)
    LEFT JOIN (
        SELECT subject_id, snapshot, persona_id, list(round(score, 1)) AS scores
        FROM samples WHERE scan_id = $scan AND $chosen GROUP BY ALL
    ) USING (subject_id, snapshot, persona_id)
    LEFT JOIN (
        SELECT subject_id, snapshot, persona_id, list({
            text: text, fields: fields, problem: problem, passage: passage, page: page, section: section,
            'start': passage_start, 'end': passage_end
        } ORDER BY position) AS findings
        FROM findings WHERE scan_id = $scan AND $chosen GROUP BY ALL
    ) USING (subject_id, snapshot, persona_id)
    LEFT JOIN (
        SELECT subject_id, snapshot, persona_id,
            list({step: step, tool: tool, arguments: arguments, result: result, error: error} ORDER BY step) AS steps
        FROM steps WHERE scan_id = $scan AND $chosen GROUP BY ALL
    ) USING (subject_id, snapshot, persona_id)
    GROUP BY ALL
),
flagged AS (
    SELECT subject_id, snapshot, list({
        page: page, section: section, persona: persona_id, score: score, text: text, field: field,
        'start': passage_start, 'end': passage_end
    } ORDER BY position) AS clauses
    FROM clauses WHERE scan_id = $scan AND $chosen GROUP BY ALL
),
pairs AS (
    SELECT subject_id, snapshot,
        list({first: first_persona, second: second_persona, state: state, meaning: meaning} ORDER BY priority) AS pairs
    FROM tensions WHERE scan_id = $scan AND $chosen GROUP BY ALL
),
feeds AS (
    SELECT subject_id, snapshot, list({
        feed: feed, service: service, title: title, freshness: freshness, fields: fields,
        'at': epoch_ms(fetched_at), cause: cause
    } ORDER BY position) AS feeds
    FROM feed_reads WHERE scan_id = $scan AND $chosen GROUP BY ALL
),
past AS (
    SELECT subject_id, own.snapshot, max_by({
        'at': epoch_ms(past.as_of), answer: coalesce(past.verdict, past.status), p: round(past.p_favourable, 3)
    }, past.as_of, 60) AS history
    FROM own JOIN (FROM verdicts WHERE $chosen) AS past USING (pack, subject_id)
    WHERE if(past.scan_id = own.scan_id, past.as_of <= own.as_of, past.judged_at <= own.judged_at)
    GROUP BY ALL
),
talks AS (
    SELECT subject_id, snapshot, max_by(document, started_at) AS discussion
    FROM discussions WHERE scan_id = $scan GROUP BY ALL
)
SELECT subject_id, snapshot, as_of, fields, coalesce(empty, []) AS empty, json_object(
    'personas', coalesce(personas, []), 'pairs', coalesce(pairs, []), 'feeds', coalesce(feeds, []),
    'clauses', coalesce(clauses, []), 'history', history, 'discussion', discussion, 'fit', fit,
    'judge', judge_verdict, 'firstPass', first_pass
) AS detail
FROM own
JOIN (
    SELECT subject_id, snapshot, position, fields, empty FROM subjects WHERE scan_id = $scan AND $chosen
) USING (subject_id, snapshot)
LEFT JOIN personas USING (subject_id, snapshot)
LEFT JOIN flagged USING (subject_id, snapshot)
LEFT JOIN pairs USING (subject_id, snapshot)
LEFT JOIN feeds USING (subject_id, snapshot)
LEFT JOIN past USING (subject_id, snapshot)
LEFT JOIN talks USING (subject_id, snapshot)
ORDER BY position
