-- `identity` is JSON, for a test known only from reports.
CREATE TABLE tests (
    id       INTEGER PRIMARY KEY,
    name     TEXT NOT NULL UNIQUE,
    identity TEXT UNIQUE
) STRICT;

-- `record` is the campaign as JSON. Its counts are read from `attempts`, which survive a kill.
CREATE TABLE campaigns (
    id         INTEGER PRIMARY KEY,
    test       INTEGER NOT NULL REFERENCES tests,
    uuid       TEXT NOT NULL UNIQUE,
    started_at INTEGER NOT NULL,
    record     TEXT NOT NULL
) STRICT;
CREATE INDEX campaigns_by_test ON campaigns (test);

-- Logs are stored once per content.
CREATE TABLE outputs (
    id     INTEGER PRIMARY KEY,
    digest BLOB NOT NULL UNIQUE,
    text   TEXT NOT NULL
) STRICT;

CREATE TABLE attempts (
    campaign    INTEGER NOT NULL REFERENCES campaigns,
    number      INTEGER NOT NULL,
    outcome     TEXT NOT NULL,
    conditions  TEXT NOT NULL,
    ended_at    INTEGER NOT NULL,
    duration_ms REAL NOT NULL,
    message     TEXT NOT NULL,
    signature   TEXT,
    peak_memory INTEGER,
    output      INTEGER REFERENCES outputs,
    PRIMARY KEY (campaign, number)
) STRICT, WITHOUT ROWID;

CREATE INDEX failed_attempts ON attempts (campaign, signature) WHERE signature IS NOT NULL;

-- Kept by the trigger below, so that listing campaigns never reads their attempts.
CREATE TABLE counts (
    campaign INTEGER NOT NULL REFERENCES campaigns,
    outcome  TEXT NOT NULL,
    count    INTEGER NOT NULL,
    PRIMARY KEY (campaign, outcome)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER count_attempt AFTER INSERT ON attempts BEGIN
    INSERT INTO counts VALUES (new.campaign, new.outcome, 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;

-- One imported file, or one invocation in a stream of events. `origin` is JSON.
CREATE TABLE reports (
    id     INTEGER PRIMARY KEY,
    uuid   TEXT UNIQUE,
    digest TEXT,
    origin TEXT NOT NULL,
    -- JSON, on the results of one `flakelab run`.
    seal   TEXT
) STRICT;
CREATE INDEX reports_by_digest ON reports (digest) WHERE digest IS NOT NULL;

-- Each message once, with the output of its first occurrence.
CREATE TABLE notes (
    id        INTEGER PRIMARY KEY,
    message   TEXT NOT NULL,
    signature TEXT NOT NULL,
    output    TEXT NOT NULL,
    UNIQUE (message, signature)
) STRICT;

-- Imported attempts, kept together by test.
CREATE TABLE results (
    test        INTEGER NOT NULL,
    report      INTEGER NOT NULL,
    sequence    INTEGER NOT NULL,
    at          INTEGER NOT NULL,
    attempt     INTEGER NOT NULL,
    outcome     TEXT NOT NULL,
    execution   TEXT NOT NULL,
    duration_ms REAL NOT NULL,
    inputs      TEXT,
    variant     TEXT,
    status      TEXT,
    note        INTEGER,
    peak_memory INTEGER,
    PRIMARY KEY (test, report, sequence)
) STRICT, WITHOUT ROWID;

-- A cache of `results`, as JSON. A missing row is made again.
CREATE TABLE summaries (
    test    INTEGER PRIMARY KEY,
    summary TEXT NOT NULL
) STRICT;

CREATE INDEX failed_results ON results (test) WHERE outcome IN ('fail', 'timeout', 'fatal');

-- `record` is the run as JSON, and `tests` its tests and attempts as deflated JSON.
CREATE TABLE runs (
    id         INTEGER PRIMARY KEY,
    uuid       TEXT NOT NULL UNIQUE,
    started_at INTEGER NOT NULL,
    record     TEXT NOT NULL,
    tests      BLOB NOT NULL
) STRICT;

CREATE TRIGGER runs_never_change BEFORE UPDATE ON runs BEGIN
    SELECT raise(ABORT, 'a run never changes');
END;

CREATE TABLE pins (
    series TEXT PRIMARY KEY,
    run    TEXT NOT NULL REFERENCES runs (uuid)
) STRICT;

-- Diagnoses and replays, as JSON.
CREATE TABLE inquiries (
    uuid   TEXT PRIMARY KEY,
    at     INTEGER NOT NULL,
    record TEXT NOT NULL
) STRICT;
