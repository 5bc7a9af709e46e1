//! Bear's x-callback URLs. None of the actions used here takes the API token.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::error::{Error, Result};
use crate::platform::Platform;

pub const MAX_URL_CHARS: usize = 500_000;

/// Bear reads `+` as a plus sign, so form encoding would not do.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');
const NO_WINDOW: (&str, &str) = ("show_window", "no");
const STAY_CLOSED: [(&str, &str); 3] = [("open_note", "no"), ("new_window", "no"), NO_WINDOW];

#[derive(Debug, Clone, Copy)]
pub enum Mode {
    /// Adds the text on a line of its own.
    Append,
    /// Adds the text straight after the last character.
    Continue,
    Prepend,
    /// Replaces the whole note, title included.
    ReplaceAll,
}

/// One action's URL. It holds a note's text, so it has no `Debug` for a log to use.
pub struct Url {
    pub action: &'static str,
    text: String,
}

impl Url {
    /// Creates a note. The title and tags are part of `text`, which fixes their places.
    pub fn create(text: &str) -> Self {
        Self::new("create", [("text", text)].iter().chain(&STAY_CLOSED))
    }

    pub fn add_text(id: &str, mode: Mode, text: &str) -> Self {
        let mode: &[_] = match mode {
            Mode::Append => &[("mode", "append"), ("new_line", "yes")],
            Mode::Continue => &[("mode", "append"), ("new_line", "no")],
            Mode::Prepend => &[("mode", "prepend")],
            Mode::ReplaceAll => &[("mode", "replace_all")],
        };
        let own = [("id", id), ("text", text)];
        Self::new("add-text", own.iter().chain(mode).chain(&STAY_CLOSED))
    }

    pub fn open_note(id: &str) -> Self {
        Self::new("open-note", &[("id", id)])
    }

    pub fn archive(id: &str) -> Self {
        Self::new("archive", &[("id", id), NO_WINDOW])
    }

    pub fn trash(id: &str) -> Self {
        Self::new("trash", &[("id", id), NO_WINDOW])
    }

    pub fn rename_tag(name: &str, new_name: &str) -> Self {
        let parameters = [("name", name), ("new_name", new_name), NO_WINDOW];
        Self::new("rename-tag", &parameters)
    }

    pub fn delete_tag(name: &str) -> Self {
        Self::new("delete-tag", &[("name", name), NO_WINDOW])
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn check_size(&self) -> Result<()> {
        let size = self.text.len();
        if size > MAX_URL_CHARS {
            let what = "the encoded URL for Bear";
            return Err(Error::over_limit(what, size, MAX_URL_CHARS, "characters"));
        }
        Ok(())
    }

    /// Tells whether the system can hand it to a program as one argument.
    pub fn fits(&self, platform: Platform) -> bool {
        let longest = match platform {
            Platform::MacOs => MAX_URL_CHARS,
            Platform::Linux => 131_000,
            Platform::Windows => 31_000,
        };
        self.text.len() <= longest
    }

    fn new<'a>(
        action: &'static str,
        parameters: impl IntoIterator<Item = &'a (&'a str, &'a str)>,
    ) -> Self {
        let encode = |(name, value): &(&str, &str)| {
            format!("{name}={}", utf8_percent_encode(value, RESERVED))
        };
        let query: Vec<String> = parameters.into_iter().map(encode).collect();
        let text = format!("bear://x-callback-url/{action}?{}", query.join("&"));
        Self { action, text }
    }
}

/// Returns the link that opens a note.
pub fn link(id: &str) -> String {
    Url::open_note(id).text
}

pub(super) fn encoded_length(letter: char) -> usize {
    if letter.is_ascii_alphanumeric() || "-._~".contains(letter) {
        1
    } else {
        3 * letter.len_utf8()
    }
}
