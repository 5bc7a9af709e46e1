-- A search weighs many memories by their use, and their rows are long.
CREATE INDEX memories_with_usage ON memories (number, use_count, last_used_at, importance);
