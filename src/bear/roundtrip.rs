//! `larder doctor --bear-roundtrip`: tries on two test notes all that Larder expects of Bear.
//!
//! Bear documents little of it, so a step that fails says what Bear did in its place.

use super::tools::write::{AddTags, AddText, CreateNote, DeleteTag, OneNote, RenameTag, Written};
use super::url::{Mode, Url};
use super::{Bear, Writer, pieces};
use crate::error::{Error, Result};
use crate::model::{Check, Timestamp};
use crate::notes::SendResult;

const TEST_TAG: &str = "larder-roundtrip";
const ODD_TEXT: &str = "a + b & c, 50%, möte, 日本語";
/// With these, the long note takes its opening and several full pieces.
const LONG_PARAGRAPHS: usize = 900;
/// How much of a text is quoted on each side of a difference.
const QUOTED_CHARS: usize = 30;

/// The places where a long note may be cut: a name, the text before the cut, and the text after.
const JOINS: [(&str, &str, &str); 5] = [
    ("join in a blank line", "One.\n", "\nTwo."),
    ("join at a line's end", "One.\n", "Two."),
    ("join at a space", "One ", "two."),
    ("join inside a word", "Onetw", "othree."),
    ("join below tags", "One.\n\n#larder-roundtrip\n", "\nTwo."),
];

impl Bear {
    /// Tries each kind of write. The test notes end in the trash even when a step fails.
    pub fn roundtrip(&self) -> Vec<Check> {
        let title = format!("Larder round trip {}", Timestamp::now());
        let mut checks = Vec::new();
        let text = format!("A test note from `larder doctor`: {ODD_TEXT}.");
        let Some(id) = self.create_test_note("create", &title, text, &mut checks) else {
            return checks;
        };
        checks.extend(self.try_short_note(&id));

        let title = format!("{title}, long");
        let paragraph = |number| format!("Paragraph {number} of a long note: {ODD_TEXT}.\n\n");
        let text = (1..=LONG_PARAGRAPHS).map(paragraph).collect();
        if let Some(id) = self.create_test_note("long note", &title, text, &mut checks) {
            match self.writer(true) {
                Ok(writer) => checks.extend(TestNote::new(&writer, &id, &title).try_texts()),
                Err(error) => checks.push(Check::fail("bear replace", error)),
            }
            checks.extend(self.try_tags(&id));
            checks.push(step("trash long note", self.trash_note(one(&id))));
        }
        checks.push(Check::ok(
            "bear read-only notes",
            "not tried, since no URL makes one. A write that Bear ignores is never confirmed",
        ));
        checks
    }

    /// Returns the new note's id. A long note has one even if it is not whole.
    fn create_test_note(
        &self,
        name: &str,
        title: &str,
        text: String,
        checks: &mut Vec<Check>,
    ) -> Option<String> {
        let created = self.create_note(CreateNote {
            title: title.into(),
            text: Some(text),
            tags: None,
        });
        let id = created.as_ref().ok().and_then(|done| done.note_id.clone());
        checks.push(step(name, created));
        id
    }

    fn try_short_note(&self, id: &str) -> [Check; 4] {
        let line = AddText {
            note_id: id.into(),
            text: "An appended line.".into(),
        };
        [
            step("append", self.append(line)),
            step("tag", self.add_tags(tagging(id, TEST_TAG))),
            step("archive", self.archive_note(one(id))),
            step("trash", self.trash_note(one(id))),
        ]
    }

    /// These two actions reach every note that has the tag, so its name is new each time.
    fn try_tags(&self, id: &str) -> [Check; 2] {
        let name = format!("{TEST_TAG}-{}", Timestamp::now().millis());
        let new_name = format!("{name}-renamed");
        let renamed = self.add_tags(tagging(id, &name)).and_then(|_| {
            self.rename_tag(RenameTag {
                name: name.clone(),
                new_name: new_name.clone(),
            })
        });
        let is_renamed = renamed.as_ref().is_ok_and(|written| written.success);
        let name = if is_renamed { new_name } else { name };
        [
            step("rename tag", renamed),
            step("delete tag", self.delete_tag(DeleteTag { name })),
        ]
    }
}

/// A note whose text each step sets, changes and compares.
struct TestNote<'a> {
    writer: &'a Writer,
    id: &'a str,
    heading: String,
}

impl<'a> TestNote<'a> {
    fn new(writer: &'a Writer, id: &'a str, title: &str) -> Self {
        let heading = format!("# {title}\n");
        Self {
            writer,
            id,
            heading,
        }
    }

    fn try_texts(&self) -> Vec<Check> {
        let replaced = self.set("Replaced.");
        let can_go_on = replaced.is_ok();
        let mut checks = vec![finding("replace", replaced.map(drop))];
        if can_go_on {
            checks.extend(JOINS.map(|(name, start, end)| finding(name, self.join(start, end))));
            checks.push(finding("append on a new line", self.append()));
            checks.push(finding("prepend", self.prepend()));
        }
        checks
    }

    /// Goes on from what the note holds, as a long write does, since Bear may trim its end.
    fn join(&self, start: &str, end: &str) -> Result<()> {
        let whole = format!("{}{start}{end}", self.heading);
        let stored = self.set(start)?;
        let held = pieces::held(&stored, &whole).ok_or_else(|| differs(&stored, &whole))?;
        let joined = self.send(Mode::Continue, &whole[held..])?;
        expect(pieces::same_text(&joined, &whole), &joined, &whole)
    }

    fn append(&self) -> Result<()> {
        self.set("One.")?;
        self.expect_lines(&self.send(Mode::Append, "Two.")?)
    }

    fn prepend(&self) -> Result<()> {
        self.set("Two.")?;
        self.expect_lines(&self.send(Mode::Prepend, "One.")?)
    }

    /// Blank lines do no harm here, but each text needs a line of its own, below the title.
    fn expect_lines(&self, stored: &str) -> Result<()> {
        let wanted = format!("{}One.\nTwo.", self.heading);
        let lines = stored.lines().filter(|line| !line.trim().is_empty());
        expect(lines.eq(wanted.lines()), stored, &wanted)
    }

    fn set(&self, body: &str) -> Result<String> {
        let wanted = format!("{}{body}", self.heading);
        let stored = self.send(Mode::ReplaceAll, &wanted)?;
        expect(pieces::same_text(&stored, &wanted), &stored, &wanted).map(|()| stored)
    }

    /// Sends one change, and returns the note's text once that has changed in any way.
    fn send(&self, mode: Mode, text: &str) -> Result<String> {
        let read = || Ok(self.writer.note(self.id)?.and_then(|note| note.text));
        let before = read()?;
        let url = Url::add_text(self.id, mode, text);
        match self.writer.send(&url, &|| Ok(read()? != before)) {
            SendResult::Seen => read().map(Option::unwrap_or_default),
            SendResult::Unseen(cause) | SendResult::Failed(cause) => Err(Error::Failed(cause)),
        }
    }
}

fn expect(holds: bool, stored: &str, wanted: &str) -> Result<()> {
    holds.then_some(()).ok_or_else(|| differs(stored, wanted))
}

fn differs(stored: &str, wanted: &str) -> Error {
    let pairs = stored.chars().zip(wanted.chars());
    let same = pairs.take_while(|(one, other)| one == other).count();
    let around = |text: &str| -> String {
        let rest = text.chars().skip(same.saturating_sub(QUOTED_CHARS));
        rest.take(2 * QUOTED_CHARS).collect()
    };
    let (wanted, stored) = (around(wanted), around(stored));
    Error::Failed(format!("expected {wanted:?}, and Bear has {stored:?}"))
}

fn one(id: &str) -> OneNote {
    OneNote { note_id: id.into() }
}

fn tagging(id: &str, tag: &str) -> AddTags {
    AddTags {
        note_id: id.into(),
        tags: vec![tag.into()],
    }
}

fn finding(action: &str, result: Result<()>) -> Check {
    let name = format!("bear {action}");
    match result {
        Ok(()) => Check::ok(name, "as expected"),
        Err(error) => Check::fail(name, error),
    }
}

fn step(action: &str, written: Result<Written>) -> Check {
    let name = format!("bear {action}");
    match written.map(|written| (written.error, written.note_id)) {
        Ok((None, Some(id))) => Check::ok(name, format!("confirmed in {id}")),
        Ok((None, None)) => Check::ok(name, "confirmed"),
        Ok((Some(cause), _)) => Check::fail(name, cause),
        Err(error) => Check::fail(name, error),
    }
}
