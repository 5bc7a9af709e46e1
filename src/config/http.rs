use std::fmt;

use super::{Layers, Settings, Toolset};
use crate::error::Result;

#[derive(Clone)]
pub struct HttpSettings {
    /// What every request must carry as its bearer token.
    pub token: Option<String>,
    /// Names that clients may call this server by, beyond its addresses and `localhost`.
    pub hosts: Vec<String>,
}

impl HttpSettings {
    pub(super) fn resolve(layers: &Layers) -> Result<Self> {
        let hosts = layers.text("http_hosts", &[]).unwrap_or_default();
        let hosts = hosts.split([',', ' ']).filter(|host| !host.is_empty());
        Ok(Self {
            token: layers.text("http_token", &[]),
            hosts: hosts.map(str::to_owned).collect(),
        })
    }
}

impl Settings {
    /// The host's notes are served only by toolsets that were named. The sources themselves are
    /// turned off, since `memory_get` and `memory_context` reach them too.
    pub fn for_remote_clients(mut self) -> Self {
        let tools = self.tools.get_or_insert_with(|| vec![Toolset::Memory]);
        if !tools.contains(&Toolset::Notes) {
            self.notes.vault = None;
            self.notes.promotion.automatic = false;
            self.notes.bear.enabled &= tools.contains(&Toolset::Bear);
            self.heptabase
                .path
                .take_if(|_| !tools.contains(&Toolset::Heptabase));
        }
        self
    }
}

/// Leaves the token out of logs.
impl fmt::Debug for HttpSettings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("HttpSettings");
        fields.field("hosts", &self.hosts).finish_non_exhaustive()
    }
}
