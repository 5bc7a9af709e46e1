use clap::ValueEnum;

use crate::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Toolset {
    Memory,
    Notes,
    Bear,
    Heptabase,
    Kb,
}

impl Toolset {
    pub(super) fn parse_list(list: &str) -> Result<Vec<Self>> {
        let refusal = |name: &str| {
            Error::Usage(format!(
                "{name:?} is not a toolset. Choose from memory, notes, bear, heptabase and kb"
            ))
        };
        let mut toolsets = Vec::new();
        for name in list.split([',', ' ']).filter(|name| !name.is_empty()) {
            let toolset = Self::from_str(name, true).map_err(|_| refusal(name))?;
            if !toolsets.contains(&toolset) {
                toolsets.push(toolset);
            }
        }
        if toolsets.is_empty() {
            return Err(refusal(list));
        }
        Ok(toolsets)
    }
}
