-- Times are milliseconds since 1970. The search index is derived, and made outside migrations.

CREATE TABLE memories (
    number        INTEGER PRIMARY KEY AUTOINCREMENT,
    id            TEXT    NOT NULL UNIQUE,
    scope         TEXT    NOT NULL,
    key           TEXT,
    kind          TEXT    NOT NULL,
    importance    REAL    NOT NULL,
    revision      INTEGER NOT NULL,
    created_at    INTEGER NOT NULL,
    updated_at    INTEGER NOT NULL,
    deleted_at    INTEGER,
    last_used_at  INTEGER NOT NULL,
    use_count     INTEGER NOT NULL,
    superseded_by TEXT,
    shared        INTEGER NOT NULL,
    content_hash  TEXT    NOT NULL,
    tags          TEXT    NOT NULL, -- JSON list
    files         TEXT,             -- JSON object, path to hash
    promoted_to   TEXT,             -- JSON object, target to link
    -- Long values come last, so that reading the others never walks their overflow pages.
    title         TEXT,             -- NULL follows the first line
    content       TEXT    NOT NULL,
    data          TEXT
);
CREATE UNIQUE INDEX memories_by_key ON memories (scope, key) WHERE key IS NOT NULL;
CREATE INDEX memories_by_content ON memories (content_hash);
CREATE INDEX memories_by_scope ON memories (scope, deleted_at, superseded_by, kind, updated_at);
CREATE INDEX memories_by_importance ON memories (importance, updated_at) WHERE deleted_at IS NULL;
CREATE INDEX memories_by_time ON memories (updated_at) WHERE deleted_at IS NULL;

-- The tags of memories that are not deleted, for filters and counts.
CREATE TABLE tags (
    tag    TEXT    NOT NULL,
    number INTEGER NOT NULL,
    PRIMARY KEY (tag, number)
) WITHOUT ROWID;

CREATE TABLE revisions (
    number     INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    revision   INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    fields     TEXT    NOT NULL, -- JSON object
    PRIMARY KEY (number, revision)
);

-- Joined by id and not by number, since one end may be in the global store.
CREATE TABLE relations (
    position   INTEGER PRIMARY KEY,
    from_id    TEXT    NOT NULL,
    to_id      TEXT    NOT NULL,
    rel        TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    UNIQUE (from_id, to_id, rel)
);
CREATE INDEX relations_by_target ON relations (to_id);

-- Ids that memories had before an import.
CREATE TABLE aliases (
    alias  TEXT    NOT NULL,
    number INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    PRIMARY KEY (alias, number)
) WITHOUT ROWID;
CREATE INDEX aliases_by_memory ON aliases (number);

-- Memories whose entry in the search index is out of date.
CREATE TABLE unindexed (number INTEGER PRIMARY KEY);

CREATE TABLE meta (key TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
INSERT INTO meta VALUES ('store_id', lower(hex(randomblob(8)))), ('changes', 0);

-- The numbers of erased memories, which an import must not give to others.
CREATE TABLE erased (number INTEGER PRIMARY KEY);
