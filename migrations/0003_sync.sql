-- What each sync folder last held of each memory: the base of the three-way merge.
CREATE TABLE sync_bases (
    memory_id TEXT NOT NULL,
    -- Linked worktrees share a store, and each has a folder of its own.
    folder TEXT NOT NULL,
    -- The file, from the folder, and what it said as JSON. NULL once the memory is erased.
    path TEXT,
    entry TEXT,
    -- Outlives an erased memory, so that its file is removed and not taken in again.
    digest TEXT NOT NULL,
    -- 'present', 'deleted', or 'missing' along with all other files.
    presence TEXT NOT NULL,
    -- The memory's deleted_at, when it was deleted because its file went away.
    vanished_at INTEGER,
    PRIMARY KEY (memory_id, folder)
);

-- A file's name is made from the title, so it goes with the text.
CREATE TRIGGER sync_bases_forget_text AFTER DELETE ON memories BEGIN
    UPDATE sync_bases SET path = NULL, entry = NULL WHERE memory_id = OLD.id;
END;
