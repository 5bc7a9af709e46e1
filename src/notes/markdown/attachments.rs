//! Image and file markup, which is noise in an index or an excerpt.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};

use super::code::Code;

static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
        !\[\[ [^\]\n]+ \]\]                                     # Obsidian's embed
      | \[ (?:assets/|image:|file:) [^\]\n]+ \]                 # Bear 1
      | (?<image>!)? \[ (?<label>[^\]\n]*) \]
        \( (?<target> (?: [^()\n] | \([^()\n]*\) )* ) \)
        (?<options> <!--\ \{ [^\n]*? \}\ --> )?                 # Bear 2's size or preview
    "#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Removes images and attached files from a text, except in code.
pub fn without_attachments(text: &str) -> String {
    if !text.contains('[') {
        return text.to_owned();
    }
    let code = Code::of(text);
    let keep_links = |found: &Captures| {
        let whole = found.get_match();
        let is_kept = code.covers(whole.start()) || is_plain_link(found);
        if is_kept { whole.as_str() } else { "" }.to_owned()
    };
    MARKUP.replace_all(text, keep_links).into_owned()
}

/// Bear writes an attached file as a link whose label is the file's name.
fn is_plain_link(found: &Captures) -> bool {
    let (Some(label), Some(target)) = (found.name("label"), found.name("target")) else {
        return false;
    };
    let target = percent_decode_str(target.as_str()).decode_utf8_lossy();
    let is_named = label.as_str() == target || found.name("options").is_some();
    let is_file = is_named && !target.contains(':');
    found.name("image").is_none() && !is_file
}
