//! Asking a client for its folder.

use std::path::PathBuf;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::service::Peer;

use crate::platform::Platform;

const ROOTS_TIMEOUT: Duration = Duration::from_secs(10);

/// Asks the client for its roots, and returns the first that is a folder here.
#[expect(
    deprecated,
    reason = "clients of the older revisions name their folder only so"
)]
pub async fn first_root(peer: &Peer<RoleServer>) -> Option<PathBuf> {
    peer.peer_info()?.capabilities.roots.as_ref()?;
    let listed = tokio::time::timeout(ROOTS_TIMEOUT, peer.list_roots()).await;
    let silent = |_: &_| {
        tracing::warn!("the client did not name its folder, so the working directory is used")
    };
    let listed = listed.inspect_err(silent).ok()?.ok()?;
    listed
        .roots
        .iter()
        .filter_map(|root| folder_of_uri(&root.uri))
        .find(|folder| folder.is_dir())
}

fn folder_of_uri(uri: &str) -> Option<PathBuf> {
    let path = uri.strip_prefix("file://")?;
    let path = percent_encoding::percent_decode_str(path.strip_prefix("localhost").unwrap_or(path))
        .decode_utf8()
        .ok()?;
    // `file:///C:/work` names `C:/work`.
    let has_drive = Platform::CURRENT == Platform::Windows && path.as_bytes().get(2) == Some(&b':');
    Some(PathBuf::from(if has_drive {
        path.get(1..)?
    } else {
        &path
    }))
}
