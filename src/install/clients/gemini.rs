//! Gemini CLI.

use std::path::Path;

use super::{Client, DEFAULTS};
use crate::install::machine::under;
use crate::install::places::Places;

pub const CLIENT: Client = Client {
    name: "gemini",
    program: Some("gemini"),
    user_places: |machine| {
        places(
            &machine
                .named("GEMINI_CLI_HOME")
                .unwrap_or(machine.home.clone()),
        )
    },
    project_places: places,
    asks_for_trust: true,
    name_advice: |name| {
        name.contains('_')
            .then_some("misreads a server name with `_` in its tool policies. Prefer `-`")
    },
    ..DEFAULTS
};

fn places(root: &Path) -> Places {
    Places::only(under(root, ".gemini/settings.json"))
}
