-- The file is renamed into place only when it is whole, so it needs no journal.
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA temp_store = FILE;
PRAGMA temp.journal_mode = OFF;
PRAGMA temp.cache_size = -512;
BEGIN;

-- Indexes come after the rows (see resolve.sql): filling them by random id is much slower.
CREATE TABLE objects (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL, kind INTEGER NOT NULL, title TEXT NOT NULL,
    created INTEGER, edited INTEGER, space TEXT, is_trashed INTEGER NOT NULL, owner TEXT
);
CREATE TABLE bodies (number INTEGER PRIMARY KEY, text TEXT NOT NULL, markdown TEXT NOT NULL);
CREATE TABLE traits (
    number INTEGER PRIMARY KEY, has_text INTEGER, has_image INTEGER, has_link INTEGER,
    -- Of the content alone, for comparing; and of all that the note index holds.
    digest TEXT, fingerprint TEXT,
    tags TEXT, properties TEXT
);
CREATE TABLE tags (folded TEXT NOT NULL, number INTEGER NOT NULL);
CREATE TABLE placements (id TEXT, whiteboard TEXT, object TEXT, x REAL, y REAL, width REAL, height REAL);
CREATE TABLE members (placement TEXT, section TEXT);
CREATE TABLE connections (
    id TEXT, whiteboard TEXT, source TEXT, target TEXT, label TEXT, direction INTEGER,
    is_branch INTEGER NOT NULL DEFAULT 0
);
-- Connections and links in text, between objects.
CREATE TABLE edges (source INTEGER, target INTEGER, kind INTEGER, label TEXT, direction INTEGER);
CREATE VIRTUAL TABLE words USING fts5 (title, body, content = '', tokenize = 'ascii');
CREATE TABLE vocabulary (term TEXT);
CREATE TABLE summary (json TEXT NOT NULL);

CREATE TEMP TABLE contents (number INTEGER PRIMARY KEY, content TEXT);
CREATE TEMP TABLE names (id TEXT, name TEXT);
CREATE TEMP TABLE taggings (object TEXT, tag TEXT);
CREATE TEMP TABLE properties (object TEXT, property TEXT, value TEXT);
CREATE TEMP TABLE map_nodes (node TEXT, map TEXT);
CREATE TEMP TABLE node_parents (node TEXT, parent TEXT);
CREATE TEMP TABLE node_cards (node TEXT, card TEXT);
CREATE TEMP TABLE trash (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TEMP TABLE skipped (what TEXT, count INTEGER);
CREATE VIRTUAL TABLE temp.terms USING fts5vocab (main, words, row);
