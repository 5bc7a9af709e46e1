//! The names in Bear's Core Data tables, some of which change with its version.

use rusqlite::{Connection, OptionalExtension};

const NOTE_COLUMNS: [&str; 7] = [
    "ZUNIQUEIDENTIFIER",
    "ZTITLE",
    "ZTEXT",
    "ZCREATIONDATE",
    "ZMODIFICATIONDATE",
    "ZTRASHED",
    "ZPERMANENTLYDELETED",
];

/// Pieces of SQL, for queries that call the note `n`. Flags may be NULL, hence `IS`.
pub(super) struct Schema {
    /// A table of `note` and `tag` keys.
    pub note_tags: String,
    pub archived: &'static str,
    pub locked: &'static str,
}

impl Schema {
    /// Reads the names from the database. The inner error says what is missing.
    pub fn read(connection: &Connection) -> rusqlite::Result<Result<Self, String>> {
        let has = |table: &str, column: &str| {
            connection
                .prepare_cached("SELECT 1 FROM pragma_table_info(?) WHERE name = ?")?
                .exists([table, column])
        };
        let lacks = |table: &str, column: &str| Ok(Err(format!("it has no {table}.{column}")));
        let fixed = [
            ("Z_PRIMARYKEY", "Z_ENT"),
            ("Z_PRIMARYKEY", "Z_NAME"),
            ("ZSFNOTETAG", "ZTITLE"),
        ];
        let of_notes = NOTE_COLUMNS.map(|column| ("ZSFNOTE", column));
        for (table, column) in fixed.into_iter().chain(of_notes) {
            if !has(table, column)? {
                return lacks(table, column);
            }
        }

        let entity = |name: &str| {
            let sql = "SELECT CAST(Z_ENT AS INTEGER) FROM Z_PRIMARYKEY WHERE Z_NAME = ?";
            let number = connection.query_row(sql, [name], |row| row.get::<_, Option<i64>>(0));
            number.optional().map(Option::flatten)
        };
        let (Some(note), Some(tag)) = (entity("SFNote")?, entity("SFNoteTag")?) else {
            return Ok(Err("Z_PRIMARYKEY lacks SFNote or SFNoteTag".into()));
        };
        let join = format!("Z_{note}TAGS");
        let (notes, tags) = (format!("Z_{note}NOTES"), format!("Z_{tag}TAGS"));
        for column in [&notes, &tags] {
            if !has(&join, column)? {
                return lacks(&join, column);
            }
        }

        // Early versions could neither archive nor lock a note.
        let flag = |column, test| has("ZSFNOTE", column).map(|has| if has { test } else { "0" });
        Ok(Ok(Self {
            note_tags: format!("(SELECT {notes} AS note, {tags} AS tag FROM {join})"),
            archived: flag("ZARCHIVED", "(n.ZARCHIVED IS 1)")?,
            locked: flag("ZENCRYPTED", "(n.ZENCRYPTED IS 1)")?,
        }))
    }

    pub fn live(&self) -> String {
        format!("n.ZTRASHED IS NOT 1 AND NOT {}", self.archived)
    }

    /// Returns the SQL for a note's text: NULL for a locked note, whatever its row still holds.
    pub fn text(&self) -> String {
        format!("iif({}, NULL, coalesce(n.ZTEXT, ''))", self.locked)
    }
}
