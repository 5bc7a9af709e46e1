//! Sending URLs and reading their effect back. Bear gives no answer and ignores no repeat.

use std::cell::Cell;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::database::{Database, Note};
use super::opener::{Handover, Opener, is_running};
use super::pieces::{self, same_text};
use super::url::{Mode, Url};
use crate::error::Result;
use crate::notes::SendResult;

const MAX_TRIES: u32 = 3;
const COLD_START: Duration = Duration::from_secs(15);
const MIN_OPENER_TIMEOUT: Duration = Duration::from_secs(2);
/// After so many timeouts in a row, a batch stops waiting for each of its URLs.
const MAX_FULL_TIMEOUTS: u32 = 3;

pub struct Receipt {
    pub sent: SendResult,
    pub note_id: Option<String>,
}

pub struct Writer {
    database: PathBuf,
    opener: Opener,
    timeout: Duration,
    misses: Cell<u32>,
}

impl Writer {
    pub fn new(database: PathBuf, opener: Opener, timeout: Duration) -> Self {
        Self {
            database,
            opener,
            timeout,
            misses: Cell::new(0),
        }
    }

    pub fn database(&self) -> Result<Database> {
        Database::open(&self.database)
    }

    /// Sends `url` and waits until `arrived` says so. It goes again only when the opener
    /// refused it and Bear's database, read after a pause, shows nothing of it.
    pub fn send(&self, url: &Url, arrived: &dyn Fn() -> Result<bool>) -> SendResult {
        let sent = self.try_sending(url, self.timeout(), arrived);
        let missed = matches!(sent, SendResult::Unseen(_));
        self.misses
            .set(if missed { self.misses.get() + 1 } else { 0 });
        if let SendResult::Unseen(cause) | SendResult::Failed(cause) = &sent {
            tracing::warn!("Bear action {}: {cause}", url.action);
        }
        sent
    }

    /// Sends a URL that is harmless twice and leaves no trace. Returns the cause of a failure.
    pub fn send_unchecked(&self, url: &Url) -> Option<String> {
        match self.try_sending(url, Duration::ZERO, &|| Ok(false)) {
            SendResult::Failed(cause) => {
                tracing::warn!("Bear action {}: {cause}", url.action);
                Some(cause)
            }
            SendResult::Seen | SendResult::Unseen(_) => None,
        }
    }

    /// Sends a change to one note, and waits until the note `shows` it.
    pub fn change(&self, id: &str, url: &Url, shows: impl Fn(&Note) -> bool) -> SendResult {
        self.send(url, &|| Ok(self.note(id)?.is_some_and(|note| shows(&note))))
    }

    /// Waits for a URL that was sent earlier, for the timeout less `waited`.
    pub fn watch(&self, waited: Duration, arrived: &dyn Fn() -> Result<bool>) -> Result<bool> {
        let seen = poll(self.timeout().saturating_sub(waited), arrived)?;
        self.misses
            .set(if seen { 0 } else { self.misses.get() + 1 });
        Ok(seen)
    }

    /// Creates a note. It fails only before anything is sent.
    pub fn create(&self, title: &str, text: &str) -> Result<Receipt> {
        let opening = &text[..pieces::opening_end(text)];
        let url = Url::create(opening);
        url.check_size()?;
        let start = opening.lines().next().unwrap_or_default();
        let resembling = || self.database()?.resembling(title, start, None);
        let earlier: Vec<String> = resembling()?.into_iter().map(|note| note.id).collect();
        let created = Cell::new(None);
        let sent = self.send(&url, &|| {
            let is_ours = |note: &Note| !earlier.contains(&note.id) && holds(note, opening);
            let id = resembling()?.into_iter().find(is_ours).map(|note| note.id);
            let is_there = id.is_some();
            created.set(id);
            Ok(is_there)
        });
        let note_id = created.take();
        let sent = match &note_id {
            Some(id) if opening.len() < text.len() => self.finish(id, text),
            _ => sent,
        };
        Ok(Receipt { sent, note_id })
    }

    /// Replaces a note's whole text.
    pub fn replace(&self, id: &str, text: &str) -> SendResult {
        let first = &text[..pieces::first_end(id, Mode::ReplaceAll, text)];
        let url = Url::add_text(id, Mode::ReplaceAll, first);
        match self.change(id, &url, |note| holds(note, first)) {
            SendResult::Seen if first.len() < text.len() => self.finish(id, text),
            sent => sent,
        }
    }

    /// Appends or prepends. `before` is the note's text now.
    pub fn add(&self, id: &str, before: &str, mode: Mode, text: &str) -> SendResult {
        let end = match mode {
            Mode::Append => pieces::first_end(id, mode, text),
            _ => text.len(),
        };
        let added = text[..end].trim().replace("\r\n", "\n");
        let count = |note: &str| note.replace("\r\n", "\n").matches(&added).count();
        let earlier = count(before);
        let after = Cell::new(String::new());
        let sent = self.change(id, &Url::add_text(id, mode, &text[..end]), |note| {
            let now = note.text.clone().unwrap_or_default();
            let has_grown = count(&now) > earlier;
            after.set(now);
            has_grown
        });
        match sent {
            SendResult::Seen if end < text.len() => self.finish(id, &(after.take() + &text[end..])),
            sent => sent,
        }
    }

    /// Appends the rest of `text` to a note that holds its start, each piece after the last is seen.
    fn finish(&self, id: &str, text: &str) -> SendResult {
        let mut from = 0;
        let cause = loop {
            let stored = match self.note(id) {
                Ok(note) => note.and_then(|note| note.text).unwrap_or_default(),
                Err(error) => break error.to_string(),
            };
            if same_text(&stored, text) {
                return SendResult::Seen;
            }
            match pieces::held(&stored, text).filter(|held| *held > from) {
                Some(held) => from = held,
                None => break pieces::MISJOINED.into(),
            }
            let end = pieces::next_end(text, from);
            let url = Url::add_text(id, Mode::Continue, &text[from..end]);
            // Any change ends the wait, so that a wrong join is told from a write that is late.
            let has_changed = |note: &Note| note.text.as_ref() != Some(&stored);
            if let SendResult::Unseen(cause) | SendResult::Failed(cause) =
                self.change(id, &url, has_changed)
            {
                break cause;
            }
        };
        SendResult::Unseen(format!(
            "the note is incomplete: {} of {} characters were read back, and then {cause}",
            text[..from].chars().count(),
            text.chars().count()
        ))
    }

    fn try_sending(
        &self,
        url: &Url,
        timeout: Duration,
        arrived: &dyn Fn() -> Result<bool>,
    ) -> SendResult {
        let mut backoff = (self.timeout / 4).clamp(Duration::from_millis(250), COLD_START);
        let mut tries = 1;
        loop {
            let opener_timeout = timeout.max(MIN_OPENER_TIMEOUT);
            let cause = match self.opener.hand_over(url, opener_timeout) {
                Handover::Done => return await_effect(timeout, arrived, None),
                Handover::Unknown(cause) => return await_effect(timeout, arrived, Some(cause)),
                Handover::NotStarted(cause) => return SendResult::Failed(cause),
                Handover::Refused(cause) => cause,
            };
            tracing::warn!("Bear action {}, try {tries}: {cause}", url.action);
            match poll(backoff, arrived) {
                Ok(true) => return SendResult::Seen,
                Err(error) => return SendResult::Unseen(format!("{cause}, and {error}")),
                Ok(false) if tries == MAX_TRIES => {
                    return SendResult::Failed(format!(
                        "{cause}, {MAX_TRIES} times. Check that Bear is installed and starts"
                    ));
                }
                Ok(false) => {}
            }
            backoff = backoff * 3 / 2;
            tries += 1;
        }
    }

    fn timeout(&self) -> Duration {
        if self.misses.get() >= MAX_FULL_TIMEOUTS {
            return self.timeout.min(Duration::from_millis(200));
        }
        if self.opener.is_system && is_running() == Some(false) {
            self.timeout + COLD_START
        } else {
            self.timeout
        }
    }

    /// Reads a note as it is now.
    pub fn note(&self, id: &str) -> Result<Option<Note>> {
        self.database()?.note(id)
    }
}

fn holds(note: &Note, sent: &str) -> bool {
    let stored = note.text.as_deref();
    stored.is_some_and(|stored| same_text(stored, sent))
}

fn await_effect(
    timeout: Duration,
    arrived: &dyn Fn() -> Result<bool>,
    doubt: Option<String>,
) -> SendResult {
    let cause = match poll(timeout, arrived) {
        Ok(true) => return SendResult::Seen,
        Ok(false) => format!(
            "the change was not seen in Bear's database within {} ms",
            timeout.as_millis()
        ),
        Err(error) => format!("the change could not be read back: {error}"),
    };
    SendResult::Unseen(match doubt {
        Some(doubt) => format!("{doubt}, and {cause}"),
        None => cause,
    })
}

/// Asks less and less often, as each look blocks Bear's saves. Fails if the last look failed.
fn poll(timeout: Duration, arrived: &dyn Fn() -> Result<bool>) -> Result<bool> {
    let started = Instant::now();
    loop {
        let look = Instant::now();
        let seen = arrived();
        let left = timeout.saturating_sub(started.elapsed());
        if matches!(seen, Ok(true)) || left.is_zero() {
            return seen;
        }
        let pause = (started.elapsed() / 8).max(look.elapsed() * 2);
        let pause = pause.clamp(Duration::from_millis(5), Duration::from_millis(250));
        std::thread::sleep(pause.min(left));
    }
}
