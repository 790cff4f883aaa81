-- The public contract. A migration that changes a table must keep these columns answering.
CREATE OR REPLACE VIEW scans AS FROM store.scans;
COMMENT ON VIEW scans IS 'One row a scan: its pack, models, times, counts and tokens. finished_at is null until it ends well.';

CREATE OR REPLACE VIEW verdicts AS FROM store.verdicts;
COMMENT ON VIEW verdicts IS 'One row a scan and subject. verdict, conviction and action are null unless status is decided; reason then says why.';

CREATE OR REPLACE VIEW subjects AS FROM store.subjects;
COMMENT ON VIEW subjects IS 'One row a scan and subject: input holds the cells that were used, as given, and fields what they were read as.';

CREATE OR REPLACE VIEW persona_results AS FROM store.persona_results;
COMMENT ON VIEW persona_results IS 'One row a scan, subject and persona: its median and spread (null without data), and what it saw.';

CREATE OR REPLACE VIEW samples AS FROM store.samples;
COMMENT ON VIEW samples IS 'One row a valid sample of a persona. Scores run from 0 to 100, and higher is better for the subject.';

CREATE OR REPLACE VIEW findings AS FROM store.findings;
COMMENT ON VIEW findings IS 'One row a finding. The judge saw only those that are supported; problem says why another is not.';

CREATE OR REPLACE VIEW tensions AS FROM store.tensions;
COMMENT ON VIEW tensions IS 'One row a scan, subject and tension pair: its state, and the meaning that the judge was given.';

CREATE OR REPLACE VIEW judge_runs AS FROM store.judge_runs;
COMMENT ON VIEW judge_runs IS 'One row a run of the judge, with the order in which it read the personas.';

CREATE OR REPLACE VIEW outcomes AS FROM store.outcomes;
COMMENT ON VIEW outcomes IS 'One row a known outcome of a subject. With as_of, it belongs only to verdicts on data of that day.';

CREATE OR REPLACE VIEW verdict_outcomes AS
SELECT v.*, o.name AS outcome, o.observed_at, o.favourable, o.label, o.value,
    v.judge_favourable = o.favourable AS correct
FROM store.verdicts AS v
JOIN store.outcomes AS o ON o.pack = v.pack AND o.subject_id = v.subject_id
WHERE v.as_of < o.observed_at AND coalesce(o.as_of = (v.as_of AT TIME ZONE 'UTC')::DATE, true)
QUALIFY row_number() OVER (
    PARTITION BY v.scan_id, v.subject_id, o.name ORDER BY o.as_of IS NULL, o.observed_at
) = 1;
COMMENT ON VIEW verdict_outcomes IS 'One row a verdict and kind of outcome: the first outcome that was observed after the data that it judged.';

CREATE OR REPLACE VIEW feed_reads AS FROM store.feed_reads;
COMMENT ON VIEW feed_reads IS 'One row a scan, subject and feed: the fields that it filled, when it was fetched, and whether it was live, cached, a stand-in or unavailable.';

CREATE OR REPLACE VIEW discussions AS FROM store.discussions;
COMMENT ON VIEW discussions IS 'One row a moderated discussion. scan_id and subject_id are set if a scan escalated it. document holds its whole outcome.';

CREATE OR REPLACE VIEW messages AS
SELECT * EXCLUDE (hidden_commitment) FROM store.messages WHERE NOT hidden_commitment;
COMMENT ON VIEW messages IS 'One row a public message of a discussion, in order of position. Hidden commitments are left out.';

CREATE OR REPLACE VIEW votes AS
SELECT discussion_id, speaker AS seat, content ->> 'vote' AS vote, content ->> 'reason' AS reason, model
FROM store.messages WHERE kind = 'vote';
COMMENT ON VIEW votes IS 'One row a discussion and seat: yes, no or abstain, with its reason.';
