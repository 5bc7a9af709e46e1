use rmcp::model::{ListResourceTemplatesResult, ListResourcesResult, ReadResourceResult};

use super::tool::{Effect, Tool};
use crate::app::Larder;
use crate::error::{Error, Result};

pub fn tools() -> Vec<Tool> {
    Vec::new()
}

pub fn resource_templates() -> ListResourceTemplatesResult {
    Default::default()
}

pub fn resources(_larder: &Larder, _cursor: Option<&str>) -> Result<ListResourcesResult> {
    Ok(Default::default())
}

pub fn read_resource(_larder: &Larder, uri: &str) -> Result<ReadResourceResult> {
    Err(Error::NotFound(uri.into()))
}
