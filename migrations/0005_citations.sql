-- When a memory's text was last written or confirmed.
ALTER TABLE memories ADD COLUMN confirmed_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE memories ADD COLUMN private INTEGER NOT NULL DEFAULT 0;
ALTER TABLE memories ADD COLUMN cites TEXT; -- JSON list of cited lines
UPDATE memories SET confirmed_at = updated_at;
CREATE INDEX memories_by_confirmation ON memories (confirmed_at) WHERE deleted_at IS NULL;
CREATE INDEX memories_by_kind ON memories (kind, confirmed_at)
    WHERE deleted_at IS NULL AND superseded_by IS NULL;
CREATE INDEX memories_by_successor ON memories (superseded_by) WHERE superseded_by IS NOT NULL;

-- The paths that memories are tied to, derived from `files`. A folder's path ends in a slash.
CREATE TABLE ties (
    path         TEXT    NOT NULL,
    number       INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    -- Set when this row is only the new name of the tied file with this path.
    renamed_from TEXT,
    PRIMARY KEY (path, number)
) WITHOUT ROWID;
CREATE INDEX ties_by_memory ON ties (number);
-- The expression is the part of the path after its last slash.
CREATE INDEX ties_by_name ON ties (substr(path, length(rtrim(path, replace(path, '/', ''))) + 1));
INSERT OR IGNORE INTO ties (path, number)
    SELECT file.key, number FROM memories, json_each(files) AS file WHERE json_valid(files);

-- A revision names a long text by its digest, in place of holding it in `fields`. The text is in
-- `revision_texts`, or else it is the one that the memory still has.
ALTER TABLE revisions ADD COLUMN content_digest TEXT;
ALTER TABLE revisions ADD COLUMN data_digest TEXT;
CREATE TABLE revision_texts (
    number INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    digest TEXT    NOT NULL,
    text   TEXT    NOT NULL,
    PRIMARY KEY (number, digest)
);

-- The ids of promoted memories that were erased, so that their notes do not pass for current.
CREATE TABLE erased_promotions (memory_id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TRIGGER note_erased_promotion AFTER DELETE ON memories WHEN OLD.promoted_to IS NOT NULL BEGIN
    INSERT OR IGNORE INTO erased_promotions VALUES (OLD.id);
END;
