use std::fmt;

use super::sources::SourceKind;
use super::{Layers, Settings, Toolset};
use crate::error::Result;

#[derive(Clone)]
pub struct HttpSettings {
    /// What every request must carry as its bearer token.
    pub token: Option<String>,
    /// Names that clients may call this server by, beyond its addresses and `localhost`.
    pub hosts: Vec<String>,
    /// Whether the clients are on other machines, and so must not learn what a file holds.
    pub is_remote: bool,
}

impl HttpSettings {
    pub(super) fn resolve(layers: &Layers) -> Result<Self> {
        let hosts = layers.text("http_hosts", &[]).unwrap_or_default();
        let hosts = hosts.split([',', ' ']).filter(|host| !host.is_empty());
        Ok(Self {
            is_remote: false,
            token: layers.text("http_token", &[]),
            hosts: hosts.map(str::to_owned).collect(),
        })
    }
}

impl Settings {
    /// Returns the settings for an HTTP server, which serves notes only by named toolsets.
    /// The other sources are turned off, since `memory_get` and `memory_context` reach them too.
    pub fn for_remote_clients(mut self) -> Self {
        let named = self
            .tools
            .get_or_insert_with(|| vec![Toolset::Memory])
            .clone();
        self.http.is_remote = true;
        self.notes.promotion.automatic &= named.contains(&Toolset::Notes);
        for kind in SourceKind::all() {
            kind.keep_private(&mut self, &named);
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
