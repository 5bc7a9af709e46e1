//! Asking a client for its folder. Up to 2025-11-25 the server sends a request of its own. From
//! 2026-07-28 it answers a call with the question, and the client repeats the call with the answer.

#![expect(deprecated, reason = "some clients name their folder only by roots")]

use std::path::PathBuf;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, InputRequest, InputRequiredResult, ListRootsResult, ProtocolVersion,
};
use rmcp::service::{Peer, RequestContext};

use crate::platform::Platform;

const ROOTS_TIMEOUT: Duration = Duration::from_secs(10);
/// The name of the question, and the state that marks a repeated call.
const KEY: &str = "roots";

/// Asks a client that shook hands for its roots, and returns the first that is a folder here.
pub async fn ask(peer: &Peer<RoleServer>) -> Option<PathBuf> {
    peer.peer_info()?.capabilities.roots.as_ref()?;
    let listed = tokio::time::timeout(ROOTS_TIMEOUT, peer.list_roots()).await;
    let silent = |_: &_| {
        tracing::warn!("the client did not name its folder, so the working directory is used")
    };
    first_folder(&listed.inspect_err(silent).ok()?.ok()?)
}

/// Says whether a request is of a revision on which a server sends no requests.
pub fn is_stateless(context: &RequestContext<RoleServer>) -> bool {
    let first = ProtocolVersion::V_2026_07_28;
    (context.protocol_version()).is_some_and(|version| version.as_str() >= first.as_str())
}

/// Says whether the client has roots, and this call is not already a repeat.
pub fn can_ask_in(call: &CallToolRequestParams, context: &RequestContext<RoleServer>) -> bool {
    let has_roots = (context.client_capabilities()).is_some_and(|client| client.roots.is_some());
    has_roots && call.request_state.is_none() && call.input_responses.is_none()
}

/// Makes the result that asks for the call to be repeated with the roots.
pub fn question() -> InputRequiredResult {
    let request = (KEY.to_owned(), InputRequest::ListRoots(Default::default()));
    InputRequiredResult::new(Some([request].into()), Some(KEY.to_owned()))
}

/// Returns the first root of a repeated call that is a folder here.
pub fn answer_in(call: &CallToolRequestParams) -> Option<PathBuf> {
    let answer = call.input_responses.as_ref()?.get(KEY)?;
    first_folder(&serde_json::from_value(answer.clone()).ok()?)
}

fn first_folder(listed: &ListRootsResult) -> Option<PathBuf> {
    let mut folders = listed
        .roots
        .iter()
        .filter_map(|root| folder_of_uri(&root.uri));
    folders.find(|folder| folder.is_dir())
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
