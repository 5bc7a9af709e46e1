use super::{Flags, Layers};
use crate::error::Result;

#[derive(Debug, Clone)]
pub struct HeptabaseSettings {}

impl HeptabaseSettings {
    pub(super) fn resolve(_layers: &Layers, _flags: &Flags) -> Result<Self> {
        Ok(Self {})
    }
    pub fn is_set_up(&self) -> bool {
        false
    }
}
