//! Serving on stdin and stdout.
//!
//! rmcp's own transport drops bad lines in silence, loses a last line that has no line end, and
//! gives unanswered requests five seconds once the input closes. This one does none of that.
//!
//! Its memory is bounded however fast a client sends and however slowly it reads. Requests wait
//! in a queue while the server is behind. Reading goes on meanwhile, up to a limit, because a
//! cancellation or the reply to `roots/list` may come after them and must not wait.

use std::collections::{HashSet, VecDeque};
use std::io::{self, Write};
use std::sync::mpsc;
use std::time::Duration;

use rmcp::model::{ClientJsonRpcMessage, ClientNotification, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use tokio::sync::{mpsc as async_mpsc, watch};

use super::Server;
use super::frames::{Content, Frame, read_frame};
use crate::error::{Error, Result};

/// No request is started while this many are unanswered.
const MAX_IN_FLIGHT: usize = 64;
/// No request is started while this much output waits for the client to read it.
const MAX_UNWRITTEN_BYTES: usize = 4 << 20;
/// Reading stops while the waiting requests take this much memory.
const MAX_QUEUED_BYTES: usize = 8 << 20;
/// How long cancelled work may take to notice, and the client to read the last replies.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);

/// The work that has been started and is not yet with the client.
#[derive(Default)]
struct Load {
    unanswered: HashSet<RequestId>,
    unwritten_bytes: usize,
}

impl Load {
    fn has_room(&self) -> bool {
        self.unanswered.len() < MAX_IN_FLIGHT && self.unwritten_bytes < MAX_UNWRITTEN_BYTES
    }
}

struct Stdio {
    incoming: async_mpsc::Receiver<Frame>,
    has_input_ended: bool,
    queue: VecDeque<Frame>,
    queued_bytes: usize,
    outgoing: mpsc::Sender<Vec<u8>>,
    load: watch::Sender<Load>,
    has_sent_request: bool,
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
    let (load, mut load_changes) = watch::channel(Load::default());
    let writers_load = load.clone();
    std::thread::spawn(move || write_lines(&to_write, &writers_load));
    std::thread::spawn(move || read_lines(&received));
    let transport = Stdio {
        incoming,
        has_input_ended: false,
        queue: VecDeque::new(),
        queued_bytes: 0,
        outgoing,
        load,
        has_sent_request: false,
    };

    server.start_upkeep();
    runtime.block_on(async {
        let serving = async {
            match server.clone().serve(transport).await {
                Ok(running) => drop(running.waiting().await),
                Err(error) => tracing::info!("the client left before it began: {error}"),
            }
            until_written(&mut load_changes).await;
        };
        tokio::select! {
            () = serving => {}
            () = crate::platform::asked_to_stop() => {}
        }
        let _ = tokio::time::timeout(SHUTDOWN_TIMEOUT, until_written(&mut load_changes)).await;
    });
    runtime.shutdown_timeout(SHUTDOWN_TIMEOUT);
    server.finish();
    Ok(())
}

async fn until_written(load: &mut watch::Receiver<Load>) {
    let _ = load.wait_for(|load| load.unwritten_bytes == 0).await;
}

fn read_lines(received: &async_mpsc::Sender<Frame>) {
    let mut stdin = io::BufReader::with_capacity(1 << 16, io::stdin().lock());
    while let Ok(Some(frame)) = read_frame(&mut stdin) {
        if received.blocking_send(frame).is_err() {
            return;
        }
    }
}

fn write_lines(lines: &mpsc::Receiver<Vec<u8>>, load: &watch::Sender<Load>) {
    for line in lines {
        let mut stdout = io::stdout().lock();
        // A client that has closed its end reads nothing more, and its requests still run.
        let _ = stdout.write_all(&line).and_then(|()| stdout.flush());
        load.send_modify(|load| load.unwritten_bytes -= line.len());
    }
}

impl Stdio {
    fn write(&self, message: &impl serde::Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.load
            .send_modify(|load| load.unwritten_bytes += line.len());
        let sent = self.outgoing.send(line);
        sent.map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn mark_answered(&self, id: Option<&RequestId>) {
        self.load
            .send_if_modified(|load| id.is_some_and(|id| load.unanswered.remove(id)));
    }

    /// Queues a frame, or returns its message when that goes ahead of the queue.
    fn accept(&mut self, frame: Frame) -> Option<ClientJsonRpcMessage> {
        let is_urgent = match &frame.content {
            Content::Blank => return None,
            Content::Refused(_) => false,
            Content::Message(message) => match &**message {
                ClientJsonRpcMessage::Request(_) => false,
                ClientJsonRpcMessage::Notification(note) => match &note.notification {
                    ClientNotification::CancelledNotification(cancelled) => {
                        self.cancel(cancelled.params.request_id.as_ref());
                        true
                    }
                    _ => false,
                },
                // rmcp ends the session over a reply that comes before the handshake.
                _ if !self.has_sent_request => return None,
                _ => true,
            },
        };
        match frame.content {
            Content::Message(message) if is_urgent => return Some(*message),
            _ => {
                self.queued_bytes += frame.memory;
                self.queue.push_back(frame);
            }
        }
        None
    }

    fn cancel(&mut self, id: Option<&RequestId>) {
        self.mark_answered(id);
        let place = self.queue.iter().position(|frame| match &frame.content {
            Content::Message(message) => {
                matches!(&**message, ClientJsonRpcMessage::Request(request) if Some(&request.id) == id)
            }
            _ => false,
        });
        if let Some(frame) = place.and_then(|place| self.queue.remove(place)) {
            self.queued_bytes -= frame.memory;
        }
    }

    /// Takes the first frame off the queue, and returns its message unless it was refused.
    fn start_next(&mut self) -> Option<ClientJsonRpcMessage> {
        let frame = self.queue.pop_front()?;
        self.queued_bytes -= frame.memory;
        match frame.content {
            Content::Message(message) => {
                if let ClientJsonRpcMessage::Request(request) = &*message {
                    self.load
                        .send_if_modified(|load| load.unanswered.insert(request.id.clone()));
                }
                return Some(*message);
            }
            Content::Refused(reply) => drop(self.write(&reply)),
            Content::Blank => {}
        }
        None
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let written = self.write(&message);
        match &message {
            ServerJsonRpcMessage::Response(response) => self.mark_answered(Some(&response.id)),
            ServerJsonRpcMessage::Error(error) => self.mark_answered(error.id.as_ref()),
            ServerJsonRpcMessage::Request(_) => self.has_sent_request = true,
            ServerJsonRpcMessage::Notification(_) => {}
        }
        std::future::ready(written)
    }

    /// rmcp drops this future whenever it has something to send, so it holds no state of its own.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let mut changes = self.load.subscribe();
        loop {
            let (has_room, is_idle) = {
                let load = changes.borrow_and_update();
                (load.has_room(), load.unanswered.is_empty())
            };
            let may_read = !self.has_input_ended && self.queued_bytes < MAX_QUEUED_BYTES;
            let message = if has_room && !self.queue.is_empty() {
                self.start_next()
            } else if self.has_input_ended && self.queue.is_empty() && is_idle {
                return None;
            } else {
                tokio::select! {
                    frame = self.incoming.recv(), if may_read => {
                        self.has_input_ended = frame.is_none();
                        frame.and_then(|frame| self.accept(frame))
                    }
                    _ = changes.changed() => None,
                }
            };
            if message.is_some() {
                return message;
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
