-- One scan may judge a subject on several dates. `snapshot` counts its rows, from 1.
ALTER TABLE store.subjects ADD snapshot INTEGER DEFAULT 1;
ALTER TABLE store.verdicts ADD snapshot INTEGER DEFAULT 1;
ALTER TABLE store.persona_results ADD snapshot INTEGER DEFAULT 1;
ALTER TABLE store.samples ADD snapshot INTEGER DEFAULT 1;
ALTER TABLE store.findings ADD snapshot INTEGER DEFAULT 1;
ALTER TABLE store.tensions ADD snapshot INTEGER DEFAULT 1;
ALTER TABLE store.judge_runs ADD snapshot INTEGER DEFAULT 1;
ALTER TABLE store.feed_reads ADD snapshot INTEGER DEFAULT 1;
ALTER TABLE store.discussions ADD snapshot INTEGER;

ALTER TABLE store.subjects ADD empty VARCHAR[] DEFAULT [];
ALTER TABLE store.findings ADD why VARCHAR;
ALTER TABLE store.findings ADD page INTEGER;
ALTER TABLE store.findings ADD section VARCHAR;

-- What `council fit` learns from, and what a fit did to a verdict.
ALTER TABLE store.verdicts ADD hostile BOOLEAN DEFAULT false;
ALTER TABLE store.verdicts ADD fit JSON;
ALTER TABLE store.outcomes ADD verdict VARCHAR;
ALTER TABLE store.outcomes ADD over_bitcoin DOUBLE;
ALTER TABLE store.outcomes ADD reviewed BOOLEAN DEFAULT false;

CREATE TABLE store.labelled_subjects (
    pack VARCHAR NOT NULL, subject_id VARCHAR NOT NULL,
    as_of TIMESTAMPTZ NOT NULL, dated BOOLEAN NOT NULL, fields JSON, empty VARCHAR[]
);
