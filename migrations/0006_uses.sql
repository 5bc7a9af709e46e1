-- Lets the opening block find the memories in use without reading every row.
CREATE INDEX memories_by_use ON memories (last_used_at) WHERE use_count > 0;
