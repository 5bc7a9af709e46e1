CREATE INDEX objects_by_kind ON objects (kind, edited);
CREATE INDEX tags_by_name ON tags (folded, number);
CREATE INDEX edges_by_source ON edges (source);
CREATE INDEX edges_by_target ON edges (target);
INSERT INTO vocabulary SELECT term FROM terms;
COMMIT;
