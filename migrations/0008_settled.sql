-- When a base was saved, which tells which of two worktrees saw a memory last.
-- A base's presence may now also be 'elsewhere': its file is on another branch or worktree.
ALTER TABLE sync_bases ADD COLUMN saved_at INTEGER NOT NULL DEFAULT 0;

-- How things stood when each folder was last synced.
CREATE TABLE sync_folders (
    folder      TEXT PRIMARY KEY,
    scope       TEXT,
    -- The store's `restored_at`. A later one means that the bases are those of a backup.
    restored_at INTEGER,
    -- Changes whenever git moves HEAD.
    head_stamp  TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- Memories that say exactly what their files say, for as long as the file keeps its stamp.
-- A sync reads neither. Rows may be dropped at any time, which only costs time.
CREATE TABLE sync_settled (
    number INTEGER NOT NULL,
    folder TEXT    NOT NULL,
    -- A hash of the file's path, size and times.
    stamp  INTEGER NOT NULL,
    PRIMARY KEY (number, folder)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER sync_settled_on_update
AFTER UPDATE OF scope, key, kind, importance, deleted_at, superseded_by, tags, files, cites,
    private, title, content, data ON memories
BEGIN
    DELETE FROM sync_settled WHERE number = OLD.number;
END;

CREATE TRIGGER sync_settled_on_erase AFTER DELETE ON memories BEGIN
    DELETE FROM sync_settled WHERE number = OLD.number;
END;

CREATE TRIGGER sync_settled_on_relate AFTER INSERT ON relations BEGIN
    DELETE FROM sync_settled WHERE number = (SELECT number FROM memories WHERE id = NEW.from_id);
END;

CREATE TRIGGER sync_settled_on_unrelate AFTER DELETE ON relations BEGIN
    DELETE FROM sync_settled WHERE number = (SELECT number FROM memories WHERE id = OLD.from_id);
END;
