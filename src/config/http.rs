use super::{Flags, Layers};
use crate::error::Result;

#[derive(Debug, Clone)]
pub struct HttpSettings {}

impl HttpSettings {
    pub(super) fn resolve(_layers: &Layers) -> Result<Self> {
        Ok(Self {})
    }
}
