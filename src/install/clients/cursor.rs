//! Cursor.

use std::path::Path;

use super::{Client, DEFAULTS};
use crate::install::machine::under;
use crate::install::places::Places;

pub const CLIENT: Client = Client {
    name: "cursor",
    user_places: |machine| places(&machine.home),
    project_places: places,
    expands_workspace: |_| true,
    asks_for_trust: true,
    ..DEFAULTS
};

fn places(root: &Path) -> Places {
    Places::only(under(root, ".cursor/mcp.json"))
}
