-- The tables are private and may change with a migration. Users query the views.
CREATE SCHEMA store;

CREATE TABLE store.scans (
    scan_id VARCHAR NOT NULL, pack VARCHAR, pack_hash VARCHAR, input VARCHAR,
    models JSON, offsets VARCHAR, method VARCHAR, calibration VARCHAR,
    sampling VARCHAR, samples INTEGER, explained BOOLEAN,
    seed BIGINT, council_version VARCHAR,
    prefect_run_id VARCHAR, started_at TIMESTAMPTZ, finished_at TIMESTAMPTZ, error VARCHAR,
    subjects BIGINT, decided BIGINT, no_decision BIGINT, judge_uncertain BIGINT,
    incomplete BIGINT, rejected BIGINT,
    requests BIGINT, prompt_tokens BIGINT, cached_tokens BIGINT, output_tokens BIGINT
);

CREATE TABLE store.subjects (
    scan_id VARCHAR NOT NULL, subject_id VARCHAR NOT NULL,
    position BIGINT, place VARCHAR, as_of TIMESTAMPTZ, fields JSON, input JSON
);

CREATE TABLE store.verdicts (
    scan_id VARCHAR NOT NULL, subject_id VARCHAR NOT NULL,
    status VARCHAR NOT NULL, verdict VARCHAR, conviction DOUBLE, action VARCHAR,
    p_favourable DOUBLE, rationale VARCHAR, reason VARCHAR,
    judge_verdict VARCHAR, judge_conviction DOUBLE, judge_favourable BOOLEAN,
    pack VARCHAR, as_of TIMESTAMPTZ, judged_at TIMESTAMPTZ
);

CREATE TABLE store.persona_results (
    scan_id VARCHAR NOT NULL, subject_id VARCHAR NOT NULL, persona_id VARCHAR NOT NULL,
    position INTEGER, title VARCHAR, status VARCHAR, median DOUBLE, spread DOUBLE, reused BOOLEAN,
    model VARCHAR, sampling VARCHAR, parts INTEGER, saw VARCHAR, cause VARCHAR
);

CREATE TABLE store.samples (
    scan_id VARCHAR NOT NULL, subject_id VARCHAR NOT NULL, persona_id VARCHAR NOT NULL,
    sample INTEGER, score DOUBLE, question VARCHAR, part INTEGER,
    model VARCHAR, seed BIGINT, latency_ms DOUBLE,
    prompt_tokens INTEGER, cached_tokens INTEGER, output_tokens INTEGER, reused BOOLEAN
);

CREATE TABLE store.findings (
    scan_id VARCHAR NOT NULL, subject_id VARCHAR NOT NULL, persona_id VARCHAR NOT NULL,
    position INTEGER, text VARCHAR, fields VARCHAR[], supported BOOLEAN, problem VARCHAR,
    passage VARCHAR, passage_start BIGINT, passage_end BIGINT
);

CREATE TABLE store.tensions (
    scan_id VARCHAR NOT NULL, subject_id VARCHAR NOT NULL,
    priority INTEGER, first_persona VARCHAR, second_persona VARCHAR, state VARCHAR, meaning VARCHAR
);

CREATE TABLE store.judge_runs (
    scan_id VARCHAR NOT NULL, subject_id VARCHAR NOT NULL,
    run INTEGER, verdict VARCHAR, conviction DOUBLE, probabilities JSON, rationale VARCHAR,
    persona_order VARCHAR[], sampling VARCHAR,
    model VARCHAR, seed BIGINT, latency_ms DOUBLE,
    prompt_tokens INTEGER, cached_tokens INTEGER, output_tokens INTEGER, reused BOOLEAN
);

CREATE TABLE store.outcomes (
    pack VARCHAR NOT NULL, name VARCHAR NOT NULL, subject_id VARCHAR NOT NULL,
    as_of DATE, observed_at TIMESTAMPTZ NOT NULL, dated BOOLEAN NOT NULL,
    favourable BOOLEAN NOT NULL, label VARCHAR, value DOUBLE
);

CREATE TABLE store.feed_reads (
    scan_id VARCHAR NOT NULL, subject_id VARCHAR NOT NULL,
    position INTEGER, feed VARCHAR, service VARCHAR, title VARCHAR, required BOOLEAN,
    freshness VARCHAR, fields VARCHAR[], fetched_at TIMESTAMPTZ, cause VARCHAR
);

CREATE TABLE store.discussions (
    discussion_id VARCHAR NOT NULL, scan_id VARCHAR, subject_id VARCHAR,
    question VARCHAR, panel VARCHAR, status VARCHAR NOT NULL, answer VARCHAR, recommendation VARCHAR,
    confidence DOUBLE, narrow BOOLEAN, source_density DOUBLE, thin_sources BOOLEAN,
    challenges INTEGER, turns INTEGER, cut_short VARCHAR, error VARCHAR, document JSON, models JSON,
    started_at TIMESTAMPTZ, finished_at TIMESTAMPTZ,
    prompt_tokens BIGINT, cached_tokens BIGINT, output_tokens BIGINT
);

CREATE TABLE store.messages (
    discussion_id VARCHAR NOT NULL, position INTEGER NOT NULL,
    phase VARCHAR, kind VARCHAR, speaker VARCHAR, text VARCHAR, content JSON,
    hidden_commitment BOOLEAN NOT NULL, model VARCHAR,
    prompt_tokens INTEGER, cached_tokens INTEGER, output_tokens INTEGER
);
