use super::tool::{Effect, Tool};

pub fn tools() -> Vec<Tool> {
    Vec::new()
}

/// The server instructions when this toolset is served without `memory`.
pub const INSTRUCTIONS: &str = "";
