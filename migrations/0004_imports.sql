-- What other tools' records said when they were last imported. A row outlives a hard delete, so
-- that the next import does not bring the memory back. It holds digests and no text.
CREATE TABLE imported_records (
    origin      TEXT PRIMARY KEY,
    memory_id   TEXT NOT NULL,
    fingerprint TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- Databases that were taken in, so that it happens once and `doctor` can tell when they change.
CREATE TABLE imported_sources (
    path        TEXT PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    problems    INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
