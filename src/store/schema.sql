-- Version 2 of the history. docs/store.md explains it, and `migrate` brings older files up to it.

-- Names as a tree: `a::b` is the part `b` under the part `a`. A long suite name is therefore stored once, however
-- many tests it has. A first part has the parent 0.
CREATE TABLE names (
    id     INTEGER PRIMARY KEY,
    parent INTEGER NOT NULL,
    part   TEXT NOT NULL,
    UNIQUE (parent, part)
) STRICT;

-- The names that are tests. `identity` is JSON, for a test that is known only from reports.
CREATE TABLE tests (
    id       INTEGER PRIMARY KEY REFERENCES names,
    identity TEXT UNIQUE
) STRICT;

-- What attempts were made for: a campaign, an investigation, a report, or the archive of a run.
CREATE TABLE sources (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    kind   TEXT NOT NULL,
    uuid   TEXT,
    -- When a campaign or an investigation began, and at which test.
    at     INTEGER,
    test   INTEGER REFERENCES tests,
    -- If set, the inputs of all its attempts.
    inputs TEXT,
    -- Of an imported file's content.
    digest TEXT,
    -- JSON.
    origin TEXT,
    -- JSON: the campaign, the investigation's conclusion, or the end of one of our own runs.
    record TEXT,
    -- It came by `sync`, and so without any output.
    is_pulled INTEGER NOT NULL DEFAULT FALSE,
    UNIQUE (kind, uuid)
) STRICT;
CREATE INDEX sources_by_test ON sources (test, kind) WHERE test IS NOT NULL;
CREATE INDEX sources_by_digest ON sources (digest) WHERE digest IS NOT NULL;
CREATE INDEX sources_by_commit ON sources (lower(json_extract(origin, '$.commit')));

-- Every execution of a test. `sources.rs` explains the bucket.
CREATE TABLE attempts (
    bucket      INTEGER NOT NULL,
    test        INTEGER NOT NULL REFERENCES tests,
    source      INTEGER NOT NULL REFERENCES sources,
    position    INTEGER NOT NULL,
    number      INTEGER NOT NULL,
    at          INTEGER NOT NULL,
    outcome     TEXT NOT NULL,
    duration_ms REAL NOT NULL,
    inputs      TEXT,
    context     INTEGER REFERENCES texts,
    message     INTEGER REFERENCES messages,
    output      INTEGER REFERENCES texts,
    peak_memory INTEGER,
    PRIMARY KEY (bucket, test, source, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX reported_failures ON attempts (source, position) WHERE bucket > 0 AND outcome IN ('fail', 'timeout', 'fatal');

-- The failures in reports that were part of an outage. They are marked when the summaries take their reports in.
CREATE TABLE outages (
    source          INTEGER NOT NULL REFERENCES sources,
    position        INTEGER NOT NULL,
    tests           INTEGER NOT NULL,
    names_a_service INTEGER NOT NULL,
    PRIMARY KEY (source, position)
) STRICT, WITHOUT ROWID;

-- Text that many rows share, stored once: outputs, and the JSON of an attempt's conditions and setting.
CREATE TABLE texts (
    id     INTEGER PRIMARY KEY,
    digest BLOB NOT NULL UNIQUE,
    text   TEXT NOT NULL
) STRICT;

-- A failure, or with only its text the reason why nothing was observed. `frames` and `faults` are JSON.
CREATE TABLE messages (
    id              INTEGER PRIMARY KEY,
    digest          BLOB NOT NULL UNIQUE,
    text            TEXT NOT NULL,
    kind            TEXT,
    signature       TEXT,
    frames          TEXT,
    broad_signature TEXT,
    faults          TEXT
) STRICT;

-- The attempts of campaigns and investigations, counted, so that listing those never reads their attempts.
-- `message` is 0 where there is none.
CREATE TABLE counts (
    source         INTEGER NOT NULL REFERENCES sources,
    outcome        TEXT NOT NULL,
    process        TEXT NOT NULL,
    message        INTEGER NOT NULL,
    count          INTEGER NOT NULL,
    first_position INTEGER NOT NULL,
    PRIMARY KEY (source, outcome, process, message)
) STRICT, WITHOUT ROWID;

-- A cache of what each test's reports add up to. A summary that is null must be made afresh. Of one that is only
-- outdated, the counts are right and the signal may not be.
CREATE TABLE summaries (
    test         INTEGER PRIMARY KEY REFERENCES tests,
    is_outdated  INTEGER NOT NULL,
    -- These three repeat what it takes to find the tests that may enter the quarantine.
    has_failed   INTEGER,
    recent_runs  INTEGER,
    recent_fails INTEGER,
    branches     INTEGER REFERENCES branch_sets,
    -- JSON, apart from the latest runs, which `summaries/stored.rs` packs into `runs`.
    summary      TEXT,
    runs         BLOB
) STRICT;
CREATE INDEX outdated_summaries ON summaries (test) WHERE is_outdated;

-- The summaries cover the reports up to this source.
CREATE TABLE summarised (
    through INTEGER NOT NULL
) STRICT;
INSERT INTO summarised VALUES (0);

-- A cache of what git has shown of the changes around a test's lapse. `lapse` is a digest of the test and the commits.
-- Where git lacked those, `fetch_stamp` stands for the state of the clone that was asked.
CREATE TABLE changes (
    lapse       BLOB PRIMARY KEY,
    change      TEXT NOT NULL,
    fetch_stamp TEXT
) STRICT, WITHOUT ROWID;

-- The branches on which a test has run, as JSON. Most tests share one set.
CREATE TABLE branch_sets (
    id     INTEGER PRIMARY KEY,
    digest BLOB NOT NULL UNIQUE,
    text   TEXT NOT NULL
) STRICT;

-- `record` is the run as JSON. The columns before it repeat what is needed to find a baseline.
CREATE TABLE runs (
    id          INTEGER PRIMARY KEY,
    uuid        TEXT NOT NULL UNIQUE,
    started_at  INTEGER NOT NULL,
    series      TEXT,
    branch      TEXT,
    is_complete INTEGER NOT NULL,
    record      TEXT NOT NULL
) STRICT;
CREATE INDEX complete_runs ON runs (series, branch, started_at) WHERE is_complete;

CREATE TRIGGER runs_never_change BEFORE UPDATE ON runs BEGIN
    SELECT raise(ABORT, 'a run never changes');
END;

-- The sources from which a run takes its attempts.
CREATE TABLE run_parts (
    run    INTEGER NOT NULL REFERENCES runs,
    part   INTEGER NOT NULL,
    source INTEGER NOT NULL REFERENCES sources,
    PRIMARY KEY (run, part)
) STRICT, WITHOUT ROWID;

-- What a run made of each test. `attempts` is JSON: the part of each attempt, and its position in that source.
CREATE TABLE run_tests (
    run              INTEGER NOT NULL REFERENCES runs,
    position         INTEGER NOT NULL,
    test             INTEGER NOT NULL REFERENCES tests,
    variant          INTEGER REFERENCES texts,
    class            TEXT NOT NULL,
    blocks           INTEGER NOT NULL,
    reason           INTEGER REFERENCES texts,
    selected_because INTEGER REFERENCES texts,
    flaked_before    TEXT,
    attempts         TEXT NOT NULL,
    PRIMARY KEY (run, position)
) STRICT, WITHOUT ROWID;

-- The run that is the baseline of its series. Runs without a project name have the series ''.
CREATE TABLE pins (
    series TEXT PRIMARY KEY,
    run    TEXT NOT NULL REFERENCES runs (uuid)
) STRICT;

-- The records that `sync` need neither send to a remote nor take from it. They stay settled when they are pruned here
-- or deleted there. `remote` is a digest of its URL.
CREATE TABLE settled (
    remote TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (remote, record)
) STRICT, WITHOUT ROWID;
