use super::tool::{Effect, Tool};

pub fn tools() -> Vec<Tool> {
    Vec::new()
}
