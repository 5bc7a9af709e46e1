-- Runs once every record is in, since a backup's lists come in any order.
-- Blank lines part the steps, between which the work can be cancelled.

DELETE FROM objects WHERE number IN (
    SELECT number FROM (
        SELECT number, row_number() OVER (PARTITION BY id ORDER BY edited DESC, number DESC) AS rank
        FROM objects
    ) WHERE rank > 1
);
INSERT INTO skipped VALUES ('repeated', changes());
-- Unless it is unique, the planner finds an id by scanning every object of its kind.
CREATE UNIQUE INDEX objects_by_id ON objects (id);

INSERT INTO trash SELECT id FROM objects WHERE is_trashed;
INSERT INTO skipped VALUES ('trashed', changes());
DELETE FROM objects WHERE is_trashed;
INSERT OR IGNORE INTO trash SELECT id FROM objects WHERE owner IN (SELECT id FROM trash);
DELETE FROM objects WHERE owner IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM objects board WHERE board.id = objects.owner);
DELETE FROM placements WHERE whiteboard IN (SELECT id FROM trash);
DELETE FROM connections WHERE whiteboard IN (SELECT id FROM trash);

-- A mind map's nodes take its place on the whiteboard, joined by its branches.
CREATE INDEX temp.node_cards_by_node ON node_cards (node);
CREATE INDEX placements_by_object ON placements (object);
INSERT INTO placements
SELECT n.node, p.whiteboard, coalesce(c.card, n.node), p.x, p.y, 0, 0
FROM map_nodes n CROSS JOIN placements p ON p.object = n.map LEFT JOIN node_cards c USING (node);
CREATE TEMP TABLE roots AS
SELECT p.id AS placement, n.node FROM map_nodes n CROSS JOIN placements p ON p.object = n.map
WHERE n.node NOT IN (SELECT node FROM node_parents);
UPDATE connections SET source = node FROM roots WHERE placement = source;
UPDATE connections SET target = node FROM roots WHERE placement = target;
DELETE FROM placements WHERE object IN (SELECT map FROM map_nodes);
INSERT INTO connections SELECT node, NULL, parent, node, '', 2, 1 FROM node_parents;

DELETE FROM placements
WHERE NOT EXISTS (SELECT 1 FROM objects WHERE objects.id = placements.object)
   OR NOT EXISTS (SELECT 1 FROM objects WHERE objects.id = placements.whiteboard);
INSERT INTO skipped VALUES ('placements', changes());

CREATE INDEX placements_by_id ON placements (id);
CREATE INDEX placements_by_whiteboard ON placements (whiteboard, object);
CREATE INDEX members_by_section ON members (section);

UPDATE connections SET whiteboard = (
    SELECT a.whiteboard
    FROM placements a INDEXED BY placements_by_id CROSS JOIN placements b INDEXED BY placements_by_id
    WHERE a.id = connections.source AND b.id = connections.target AND a.whiteboard = b.whiteboard
);
INSERT INTO skipped SELECT 'connections', count(*) FROM connections WHERE whiteboard IS NULL AND NOT is_branch;
DELETE FROM connections WHERE whiteboard IS NULL;
CREATE INDEX connections_by_whiteboard ON connections (whiteboard);

INSERT INTO edges
SELECT a.number, b.number, 0, c.label, c.direction
FROM connections c
JOIN objects a ON a.id = (SELECT object FROM placements WHERE id = c.source)
JOIN objects b ON b.id = (SELECT object FROM placements WHERE id = c.target)
ORDER BY c.rowid;

CREATE INDEX temp.names_by_id ON names (id);
CREATE INDEX temp.properties_by_object ON properties (object);
CREATE INDEX temp.taggings_by_object ON taggings (object);
DELETE FROM taggings WHERE object IN (SELECT id FROM trash);
DELETE FROM taggings
WHERE NOT EXISTS (SELECT 1 FROM objects WHERE objects.id = taggings.object)
   OR NOT EXISTS (SELECT 1 FROM names WHERE names.id = taggings.tag);
INSERT INTO skipped VALUES ('tags', changes());
