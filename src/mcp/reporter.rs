//! Progress and cancellation of one call.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use rmcp::RoleServer;
use rmcp::model as wire;
use rmcp::service::{Peer, RequestContext};
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result};
use crate::platform::lock;
use crate::progress::Progress;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

/// Passes progress to the client, and its cancellation back.
pub struct Reporter {
    cancelled: CancellationToken,
    listener: Option<(Peer<RoleServer>, wire::ProgressToken)>,
    runtime: tokio::runtime::Handle,
    /// When the last report went, and what it said: progress must only grow.
    last: Mutex<Option<(Instant, u64)>>,
}

impl Reporter {
    pub fn new(context: &RequestContext<RoleServer>) -> Self {
        Self {
            cancelled: context.ct.clone(),
            listener: context
                .meta
                .get_progress_token()
                .map(|token| (context.peer.clone(), token)),
            runtime: tokio::runtime::Handle::current(),
            last: Mutex::default(),
        }
    }
}

impl Progress for Reporter {
    fn report(&self, done: u64, total: Option<u64>) -> Result<()> {
        if self.cancelled.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let Some((peer, token)) = &self.listener else {
            return Ok(());
        };
        let mut last = lock(&self.last);
        if last.is_none_or(|(at, before)| {
            done > before && (at.elapsed() >= PROGRESS_INTERVAL || total == Some(done))
        }) {
            *last = Some((Instant::now(), done));
            let mut report = wire::ProgressNotificationParam::new(token.clone(), done as f64);
            report.total = total.map(|total| total as f64);
            let _ = self.runtime.block_on(peer.notify_progress(report));
        }
        Ok(())
    }
}
