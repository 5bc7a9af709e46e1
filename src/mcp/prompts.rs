use rmcp::model::{GetPromptResult, Prompt};

use super::tool::Object;
use crate::config::Toolset;

pub fn list(_toolsets: &[Toolset]) -> Vec<Prompt> {
    Vec::new()
}

pub fn get(_toolsets: &[Toolset], _name: &str, _arguments: &Object) -> Option<GetPromptResult> {
    None
}
