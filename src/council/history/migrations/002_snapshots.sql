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

-- Documents and tools.
ALTER TABLE store.verdicts ADD share_read DOUBLE;
ALTER TABLE store.verdicts ADD first_pass VARCHAR;

CREATE TABLE store.clauses (
    scan_id VARCHAR NOT NULL, subject_id VARCHAR NOT NULL, snapshot INTEGER, position INTEGER,
    page INTEGER, section VARCHAR, persona_id VARCHAR, score DOUBLE, text VARCHAR,
    field VARCHAR, passage_start BIGINT, passage_end BIGINT
);

CREATE TABLE store.steps (
    scan_id VARCHAR NOT NULL, subject_id VARCHAR NOT NULL, snapshot INTEGER,
    persona_id VARCHAR, step INTEGER, tool VARCHAR, arguments JSON, result VARCHAR, error VARCHAR,
    latency_ms DOUBLE
);

-- Comparing scans, and people's decisions.
ALTER TABLE store.scans ADD source VARCHAR;
ALTER TABLE store.scans ADD nightly BOOLEAN DEFAULT false;
ALTER TABLE store.scans ADD terms JSON;

CREATE TABLE store.reviews (
    review_id VARCHAR NOT NULL, pack VARCHAR NOT NULL, subject_id VARCHAR NOT NULL,
    verdict VARCHAR, favourable BOOLEAN, note VARCHAR, reviewer VARCHAR, decided_at TIMESTAMPTZ NOT NULL,
    sampled BOOLEAN, scan_id VARCHAR, snapshot INTEGER, council_verdict VARCHAR, council_action VARCHAR,
    fields JSON
);
