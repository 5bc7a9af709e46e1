//! Fitting text into a line or a terminal.

use unicode_segmentation::UnicodeSegmentation;

/// Returns at most `max_chars` characters, cut between whole letters, with `…` where it was cut.
pub fn shorten(text: &str, max_chars: usize) -> String {
    let Some((end, _)) = text.char_indices().nth(max_chars) else {
        return text.to_owned();
    };
    // The last letter that fits, or the part of it that does, gives way to the dots.
    match text[..end].grapheme_indices(true).next_back() {
        Some((last, _)) => format!("{}…", text[..last].trim_end()),
        None => String::new(),
    }
}

/// Turns each run of white space into one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Spells out the characters that would move, recolour or reorder a terminal's text.
pub fn escape_controls(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if acts_on_terminals(c) && c != '\n' && c != '\t' {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Escapes the control characters that JSON may leave bare and a terminal would act on.
pub fn escape_json_controls(json: String) -> String {
    if !json.contains(acts_on_terminals) {
        return json;
    }
    let escape = |c: char| {
        if acts_on_terminals(c) {
            format!("\\u{:04x}", u32::from(c))
        } else {
            c.into()
        }
    };
    json.chars().map(escape).collect()
}

fn acts_on_terminals(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}
