-- The public contract. A migration that changes a table must keep these columns answering.
CREATE OR REPLACE VIEW scans AS SELECT * EXCLUDE (terms) FROM store.scans;
COMMENT ON VIEW scans IS 'One row a scan: its pack, models, times, counts and tokens. finished_at is null until it ends well.';

CREATE OR REPLACE VIEW verdicts AS FROM store.verdicts;
COMMENT ON VIEW verdicts IS 'One row a scan, subject and snapshot, which is 1 unless the input has the subject on several dates. verdict, conviction and action are null unless status is decided; reason then says why. fit holds what a fit did to it.';

CREATE OR REPLACE VIEW subjects AS FROM store.subjects;
COMMENT ON VIEW subjects IS 'One row a scan and subject: input holds the cells that were used, as given, fields what they were read as, and empty the fields whose absence is evidence.';

CREATE OR REPLACE VIEW persona_results AS FROM store.persona_results;
COMMENT ON VIEW persona_results IS 'One row a scan, subject and persona: its median and spread (null without data), and what it saw.';

CREATE OR REPLACE VIEW samples AS FROM store.samples;
COMMENT ON VIEW samples IS 'One row a valid sample of a persona. Scores run from 0 to 100, and higher is better for the subject.';

CREATE OR REPLACE VIEW findings AS FROM store.findings;
COMMENT ON VIEW findings IS 'One row a finding: text quotes the data, and ends with why, the model''s own words. The judge saw only those that are supported; problem says why another is not.';

CREATE OR REPLACE VIEW clauses AS FROM store.clauses;
COMMENT ON VIEW clauses IS 'One row a flagged clause of a document and the persona that flagged it, with its exact words, page and section.';

CREATE OR REPLACE VIEW steps AS FROM store.steps;
COMMENT ON VIEW steps IS 'One row a use of a tool by a persona: its arguments, and its result or error. A finding cites it as "step 1".';

CREATE OR REPLACE VIEW tensions AS FROM store.tensions;
COMMENT ON VIEW tensions IS 'One row a scan, subject and tension pair: its state, and the meaning that the judge was given.';

CREATE OR REPLACE VIEW judge_runs AS FROM store.judge_runs;
COMMENT ON VIEW judge_runs IS 'One row a run of the judge, with the order in which it read the personas.';

CREATE OR REPLACE VIEW outcomes AS FROM store.outcomes;
COMMENT ON VIEW outcomes IS 'One row a known outcome of a subject. With as_of, it belongs only to verdicts on data of that day.';

CREATE OR REPLACE VIEW labelled_subjects AS FROM store.labelled_subjects;
COMMENT ON VIEW labelled_subjects IS 'One row a subject of a file that council fit learnt from. Its label is in outcomes.';

CREATE OR REPLACE VIEW reviews AS FROM store.reviews;
COMMENT ON VIEW reviews IS 'One row each time that a person decided on a subject or, where verdict is null, undid that. sampled marks the random sample.';

CREATE OR REPLACE VIEW store.standing_reviews AS
SELECT * FROM (
    SELECT s.scan_id, s.subject_id, s.snapshot, r.verdict, r.favourable, r.note, r.reviewer, r.decided_at, r.sampled,
        r.review_id
    FROM store.subjects AS s
    JOIN store.scans USING (scan_id)
    JOIN store.reviews AS r ON r.subject_id = s.subject_id AND r.pack = scans.pack
    -- Both ways, which is equality in any order of the fields.
    WHERE json_contains(s.fields, r.fields) AND json_contains(r.fields, s.fields)
    QUALIFY row_number() OVER (PARTITION BY s.scan_id, s.subject_id, s.snapshot ORDER BY r.decided_at DESC) = 1
) WHERE verdict IS NOT NULL;

CREATE OR REPLACE VIEW reviewed_verdicts AS
SELECT v.*, r.verdict AS review_verdict, r.note AS review_note, r.reviewer, r.decided_at AS reviewed_at,
    coalesce(r.verdict, v.verdict) AS final_verdict
FROM store.verdicts AS v LEFT JOIN store.standing_reviews AS r USING (scan_id, subject_id, snapshot);
COMMENT ON VIEW reviewed_verdicts IS 'Each verdict beside the decision that a person made on the same subject with the same data, if any. That decision wins in final_verdict.';

CREATE OR REPLACE VIEW verdict_outcomes AS
(SELECT v.* EXCLUDE (snapshot, hostile, fit, share_read, first_pass), o.name AS outcome, o.observed_at, o.favourable, o.label, o.value,
    coalesce(v.judge_verdict = o.verdict, v.judge_favourable = o.favourable) AS correct,
    v.snapshot, v.hostile, v.fit, o.as_of AS outcome_as_of, o.dated AS outcome_dated,
    o.verdict AS outcome_verdict, coalesce(o.reviewed, false) AS reviewed, o.over_bitcoin
FROM store.verdicts AS v
JOIN store.outcomes AS o ON o.pack = v.pack AND o.subject_id = v.subject_id
LEFT JOIN store.scans AS s ON s.scan_id = v.scan_id
WHERE coalesce(o.as_of = (v.as_of AT TIME ZONE 'UTC')::DATE, true) AND (
    v.as_of < o.observed_at
    -- A label says what a subject is, so only data that is dated after the label's day is apart from it.
    OR o.value IS NULL AND (
        NOT o.dated OR v.as_of = s.started_at OR v.as_of < o.observed_at + INTERVAL 24 HOUR
    )
)
QUALIFY row_number() OVER (
    PARTITION BY v.scan_id, v.subject_id, v.snapshot, o.name
    ORDER BY o.as_of IS NULL, o.observed_at <= v.as_of, abs(epoch(o.observed_at) - epoch(v.as_of))
) = 1)
UNION ALL BY NAME
SELECT v.* EXCLUDE (share_read, first_pass), 'review' AS outcome, r.decided_at AS observed_at, r.favourable,
    r.verdict AS label, v.judge_verdict = r.verdict AS correct, false AS outcome_dated,
    (min(v.as_of) OVER (PARTITION BY r.review_id) AT TIME ZONE 'UTC')::DATE AS outcome_as_of,
    r.verdict AS outcome_verdict, NOT r.sampled AS reviewed
FROM store.verdicts AS v JOIN store.standing_reviews AS r USING (scan_id, subject_id, snapshot);
COMMENT ON VIEW verdict_outcomes IS 'One row a verdict and kind of outcome: the first that was observed after the data that it judged, or else the subject''s latest label. People''s decisions are the outcome "review".';

CREATE OR REPLACE VIEW feed_reads AS FROM store.feed_reads;
COMMENT ON VIEW feed_reads IS 'One row a scan, subject and feed: the fields that it filled, when it was fetched, and whether it was live, cached, a stand-in or unavailable.';

CREATE OR REPLACE VIEW discussions AS
SELECT * REPLACE (if(subject_id IS NULL, NULL, coalesce(snapshot, 1)) AS snapshot) FROM store.discussions;
COMMENT ON VIEW discussions IS 'One row a moderated discussion. scan_id and subject_id are set if a scan escalated it. document holds its whole outcome.';

CREATE OR REPLACE VIEW messages AS
SELECT * EXCLUDE (hidden_commitment) FROM store.messages WHERE NOT hidden_commitment;
COMMENT ON VIEW messages IS 'One row a public message of a discussion, in order of position. Hidden commitments are left out.';

CREATE OR REPLACE VIEW votes AS
SELECT discussion_id, speaker AS seat, content ->> 'vote' AS vote, content ->> 'reason' AS reason, model
FROM store.messages WHERE kind = 'vote';
COMMENT ON VIEW votes IS 'One row a discussion and seat: yes, no or abstain, with its reason.';
