//! Serving on stdin and stdout.
//!
//! rmcp's own transport drops bad lines in silence, loses a last line that has no line end, and
//! gives unanswered requests five seconds once the input closes. This one does none of that.

use std::collections::HashSet;
use std::io::{self, Write};
use std::sync::mpsc;
use std::time::Duration;

use rmcp::model::{ClientJsonRpcMessage, ClientNotification, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use tokio::sync::{mpsc as async_mpsc, watch};

use super::Server;
use super::frames::{Frame, read_frame};
use crate::error::{Error, Result};

/// Reading stops while this many requests are unanswered, which bounds the memory that they take.
const MAX_IN_FLIGHT: usize = 64;
/// How long cancelled work may take to notice.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);

struct Stdio {
    incoming: async_mpsc::Receiver<Box<ClientJsonRpcMessage>>,
    outgoing: mpsc::Sender<Outgoing>,
    unanswered: watch::Sender<HashSet<RequestId>>,
    has_sent_request: bool,
}

enum Outgoing {
    Line(Vec<u8>),
    End,
}

/// Serves until stdin closes and everything read has been answered, or a signal asks for the end.
pub fn serve(server: Server) -> Result<()> {
    crate::platform::footprint::share_one_heap();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let runtime = runtime.map_err(|source| Error::Io {
        action: "start the server".into(),
        source,
    })?;
    let (outgoing, to_write) = mpsc::channel();
    let (received, incoming) = async_mpsc::channel(1);
    let writer = std::thread::spawn(move || write_lines(&to_write));
    let refusals = outgoing.clone();
    std::thread::spawn(move || read_lines(&received, &refusals));
    let transport = Stdio {
        incoming,
        outgoing: outgoing.clone(),
        unanswered: Default::default(),
        has_sent_request: false,
    };

    server.start_upkeep();
    runtime.block_on(async {
        let serving = async {
            match server.clone().serve(transport).await {
                Ok(running) => drop(running.waiting().await),
                Err(error) => tracing::info!("the client left before it began: {error}"),
            }
        };
        tokio::select! {
            () = serving => {}
            () = crate::platform::asked_to_stop() => {}
        }
    });
    runtime.shutdown_timeout(SHUTDOWN_TIMEOUT);
    server.finish();
    let _ = outgoing.send(Outgoing::End);
    let _ = writer.join();
    Ok(())
}

fn read_lines(
    received: &async_mpsc::Sender<Box<ClientJsonRpcMessage>>,
    refusals: &mpsc::Sender<Outgoing>,
) {
    let mut stdin = io::BufReader::with_capacity(1 << 16, io::stdin().lock());
    while let Ok(Some(frame)) = read_frame(&mut stdin) {
        let is_open = match frame {
            Frame::Message(message) => received.blocking_send(message).is_ok(),
            Frame::Refused(reply) => refusals
                .send(Outgoing::Line(reply.to_string().into_bytes()))
                .is_ok(),
            Frame::Blank => true,
        };
        if !is_open {
            return;
        }
    }
}

fn write_lines(lines: &mpsc::Receiver<Outgoing>) {
    while let Ok(Outgoing::Line(mut line)) = lines.recv() {
        line.push(b'\n');
        let mut stdout = io::stdout().lock();
        if stdout
            .write_all(&line)
            .and_then(|()| stdout.flush())
            .is_err()
        {
            return;
        }
    }
}

impl Stdio {
    async fn until_unanswered(&self, at_most: usize) {
        let _ = self
            .unanswered
            .subscribe()
            .wait_for(|ids| ids.len() <= at_most)
            .await;
    }

    fn mark_answered(&self, id: Option<&RequestId>) {
        self.unanswered
            .send_if_modified(|ids| id.is_some_and(|id| ids.remove(id)));
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let line = serde_json::to_vec(&message).map_err(io::Error::from);
        let sent = line.and_then(|line| {
            self.outgoing
                .send(Outgoing::Line(line))
                .map_err(|_| io::ErrorKind::BrokenPipe.into())
        });
        match &message {
            ServerJsonRpcMessage::Response(response) => self.mark_answered(Some(&response.id)),
            ServerJsonRpcMessage::Error(error) => self.mark_answered(error.id.as_ref()),
            ServerJsonRpcMessage::Request(_) => self.has_sent_request = true,
            ServerJsonRpcMessage::Notification(_) => {}
        }
        std::future::ready(sent)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            self.until_unanswered(MAX_IN_FLIGHT).await;
            let Some(message) = self.incoming.recv().await else {
                self.until_unanswered(0).await;
                return None;
            };
            match &*message {
                ClientJsonRpcMessage::Request(request) => self.unanswered.send_modify(|ids| {
                    ids.insert(request.id.clone());
                }),
                ClientJsonRpcMessage::Notification(note) => {
                    if let ClientNotification::CancelledNotification(cancelled) = &note.notification
                    {
                        self.mark_answered(cancelled.params.request_id.as_ref());
                    }
                }
                // rmcp ends the session over a reply that comes before the handshake.
                _ if !self.has_sent_request => continue,
                _ => {}
            }
            return Some(*message);
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
