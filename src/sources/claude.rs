//! Where Claude Code keeps what it has of a project: its conversations and its memory.

use std::path::Path;

/// Claude Code cuts a longer folder name here, and adds a hash.
pub const MAX_SLUG_CHARS: usize = 200;

/// Returns the name of the folder under `projects` for a launch folder, before any cut.
pub fn slug(folder: &Path) -> String {
    let letter = |unit: u16| {
        let letter = char::from_u32(unit.into());
        letter.filter(char::is_ascii_alphanumeric).unwrap_or('-')
    };
    folder
        .to_string_lossy()
        .encode_utf16()
        .map(letter)
        .collect()
}
