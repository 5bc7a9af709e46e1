use super::{Flags, Layers};
use crate::error::Result;

#[derive(Debug, Clone)]
pub struct ModelSettings {}

impl ModelSettings {
    pub(super) fn resolve(_layers: &Layers) -> Result<Self> {
        Ok(Self {})
    }
}
