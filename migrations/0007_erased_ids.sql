-- The id of an erased memory finds it in snapshots, and keeps a merge from bringing it back.
ALTER TABLE erased ADD COLUMN id TEXT;
