CREATE TABLE tests (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
) STRICT;

-- `record` is the campaign as JSON. Its counts are read from `attempts`, which survive a kill.
CREATE TABLE campaigns (
    id         INTEGER PRIMARY KEY,
    test       INTEGER NOT NULL REFERENCES tests,
    inputs     TEXT NOT NULL,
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
