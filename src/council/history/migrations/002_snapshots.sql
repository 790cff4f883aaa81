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
