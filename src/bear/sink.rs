//! Promoted notes in Bear.

use std::time::Duration;

use super::url;
use super::url::{Mode, Url};
use super::{Bear, Note, Writer, pieces};
use crate::error::Result;
use crate::notes::SendResult;
use crate::notes::markdown;
use crate::notes::markdown::Dialect;
use crate::notes::sink::{Arrived, Earlier, Placed, Sink, Step};

struct BearSink {
    writer: Writer,
    resend_after: Duration,
}

impl Bear {
    /// Returns the place for one batch of promotions. A dry run will not write.
    pub fn sink(&self, will_write: bool) -> Result<impl Sink + use<>> {
        Ok(BearSink {
            writer: self.writer(will_write)?,
            resend_after: self.settings.resend_after,
        })
    }
}

impl Sink for BearSink {
    fn dialect(&self) -> Dialect {
        Dialect::Bear
    }

    fn check(&self) -> Result<()> {
        self.writer.database().map(drop)
    }

    fn read(&self, note_id: &str) -> Result<Option<Placed>> {
        Ok(self.writer.database()?.note(note_id)?.map(placed))
    }

    fn candidates(&self, memory_id: &str, title: &str) -> Result<Vec<Placed>> {
        let (start, mark) = (markdown::heading(title) + "\n", markdown::mark(memory_id));
        let database = self.writer.database()?;
        let notes = database.resembling(title, &start, Some(&mark))?;
        Ok(notes.into_iter().map(placed).collect())
    }

    fn is_taken(&self, title: &str, memory_id: &str) -> Result<bool> {
        let database = self.writer.database()?;
        let mut notes = database.titled(title)?;
        // Bear may or may not keep the backslashes in the title that it derives.
        let escaped = escaped_title(title);
        if escaped != title {
            notes.extend(database.titled(&escaped)?);
        }
        let mut notes = notes.into_iter().map(placed);
        Ok(notes.any(|note| !note.trashed && note.memory_id() != Some(memory_id)))
    }

    fn wikilink(&self, title: &str, _note_id: Option<&str>) -> String {
        let mut link = String::from("[[");
        for letter in escaped_title(title).chars() {
            if "/[]|".contains(letter) {
                link.push('\\');
            }
            link.push(letter);
        }
        link + "]]"
    }

    fn address(&self, note_id: &str) -> String {
        url::link(note_id)
    }

    fn piece_end(&self, step: Step, text: &str, from: usize) -> usize {
        match step {
            Step::Create { .. } => pieces::opening_end(text),
            Step::Rewrite(note) => pieces::first_end(&note.id, Mode::ReplaceAll, text),
            Step::Append(_) => pieces::next_end(text, from),
        }
    }

    fn send(&self, step: Step, piece: &str, arrived: Arrived) -> SendResult {
        let url = match step {
            Step::Create { .. } => Url::create(piece),
            Step::Rewrite(note) => Url::add_text(&note.id, Mode::ReplaceAll, piece),
            Step::Append(note) => Url::add_text(&note.id, Mode::Continue, piece),
        };
        self.writer.send(&url, arrived)
    }

    fn follow_up(&self, sent_ago: Duration, arrived: Arrived) -> Result<Earlier> {
        // An overdue URL still gets what is left of its timeout, which a killed run cut short.
        let (waited, unseen) = if sent_ago >= self.resend_after {
            (sent_ago, Earlier::Lost)
        } else {
            (Duration::ZERO, Earlier::MayYetArrive)
        };
        let seen = self.writer.watch(waited, arrived)?;
        Ok(if seen { Earlier::Arrived } else { unseen })
    }

    fn discard(&self, note_id: &str) -> SendResult {
        let url = Url::trash(note_id);
        self.writer.change(note_id, &url, |note| note.trashed)
    }
}

fn escaped_title(title: &str) -> String {
    markdown::heading(title).split_off("# ".len())
}

fn placed(note: Note) -> Placed {
    Placed {
        id: note.id,
        text: note.text,
        trashed: note.trashed,
    }
}
