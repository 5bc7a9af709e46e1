-- The outbox: how far each memory's note has got in each target.
CREATE TABLE promotions (
    number      INTEGER PRIMARY KEY,
    memory      INTEGER NOT NULL REFERENCES memories (number) ON DELETE CASCADE,
    target      TEXT NOT NULL,
    state       TEXT NOT NULL,    -- pending, confirmed, failed or conflict
    revision    INTEGER NOT NULL, -- of the memory, when its note was last compared with it
    title       TEXT NOT NULL,
    note_id     TEXT,
    seen_hash   TEXT,             -- of the note as the target stored it, when it was last ours alone
    reached     INTEGER NOT NULL, -- bytes of the text that were read back
    sent_to     INTEGER NOT NULL, -- bytes of the text that were sent
    sent_at     INTEGER,          -- when a write left that has not been seen yet
    passed_over TEXT NOT NULL,    -- JSON list of notes that look like this one and are not it
    repeated    TEXT NOT NULL,    -- JSON list of pieces that were sent twice, and may arrive twice
    UNIQUE (memory, target)
);

-- Apart, so that recording each piece of a long note does not write all of it again.
CREATE TABLE promotion_texts (
    promotion INTEGER PRIMARY KEY REFERENCES promotions (number) ON DELETE CASCADE,
    text      TEXT NOT NULL
);
