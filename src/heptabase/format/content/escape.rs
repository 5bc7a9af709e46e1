//! Keeps text from being read as Markdown, with as few backslashes as will do.

/// What surrounds a piece of text, as far as it decides what needs a backslash.
#[derive(Clone, Copy)]
pub(super) struct Around {
    /// `~` and `$` mean something only in pairs, so a lone one in a paragraph is left alone.
    pub tildes: bool,
    pub dollars: bool,
    pub in_link: bool,
}

impl Around {
    pub const ANYTHING: Self = Self {
        tildes: true,
        dollars: true,
        in_link: false,
    };
}

pub(super) fn escape(text: &str, around: Around) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut before = None;
    for (at, c) in text.char_indices() {
        let rest = &text[at + c.len_utf8()..];
        let between = |test: fn(char) -> bool| before.is_some_and(test) && rest.starts_with(test);
        let special = match c {
            '`' => true,
            '\\' => !rest.starts_with(char::is_alphanumeric),
            '*' => !between(|c| c == ' '),
            '_' => !between(char::is_alphanumeric),
            '~' => around.tildes,
            '$' => around.dollars,
            '[' | ']' => around.in_link,
            '(' => before == Some(']'),
            '<' => !rest.starts_with(|c: char| c == ' ' || !c.is_ascii()),
            '&' => starts_entity(rest),
            _ => false,
        };
        if special {
            escaped.push('\\');
        }
        escaped.push(if c == '\r' { '\n' } else { c });
        before = Some(c);
    }
    escaped
}

fn starts_entity(after_ampersand: &str) -> bool {
    let rest = after_ampersand.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#');
    rest.len() < after_ampersand.len() && rest.starts_with(';')
}

/// Appends inline Markdown, parting what would otherwise join into a link or an image.
pub(super) fn append(markdown: &mut String, next: &str) {
    if markdown.ends_with('!') && next.starts_with('[') {
        markdown.insert(markdown.len() - 1, '\\');
    } else if markdown.ends_with(']') && next.starts_with('(') {
        markdown.push('\\');
    }
    markdown.push_str(next);
}

/// Keeps a line of a paragraph from opening a heading, list, quote, rule or definition.
pub(super) fn guard_line_start(line: &str) -> String {
    let ends_marker = |rest: &str| rest.is_empty() || rest.starts_with([' ', '\t']);
    let number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    if number.len() < line.len() && number.strip_prefix(['.', ')']).is_some_and(ends_marker) {
        return format!("{}\\{number}", &line[..line.len() - number.len()]);
    }
    let opens_block = line.starts_with('>')
        || line.starts_with('#') && ends_marker(line.trim_start_matches('#'))
        || line.strip_prefix(['-', '+', '*']).is_some_and(ends_marker)
        || !line.is_empty() && line.chars().all(|c| "-=|: \t".contains(c))
        || ["[ ]", "[x]", "[X]"]
            .iter()
            .any(|task| line.strip_prefix(task).is_some_and(ends_marker))
        || line.starts_with('[')
            && line
                .split_once(']')
                .is_some_and(|(label, rest)| !label.ends_with('\\') && rest.starts_with(':'));
    if opens_block {
        format!("\\{line}")
    } else {
        line.to_owned()
    }
}

pub(super) fn one_line(text: &str) -> String {
    text.trim().replace(char::is_control, " ")
}

/// Escapes a title as one line of Markdown.
pub fn escape_line(text: &str) -> String {
    guard_line_start(&escape(&one_line(text), Around::ANYTHING))
}

/// Writes a link whose label is plain text.
pub fn link(label: &str, address: &str) -> String {
    let in_link = Around {
        in_link: true,
        ..Around::ANYTHING
    };
    let label = escape(&one_line(label), in_link);
    format!("[{label}]({})", destination(address))
}

pub(super) fn destination(address: &str) -> String {
    let mut escaped = String::with_capacity(address.len());
    for c in address.trim().chars() {
        if c.is_ascii_control() || " ()<>\\\"`|".contains(c) {
            escaped.push_str(&format!("%{:02X}", u32::from(c)));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Whether an address points somewhere, rather than carrying a script or a file's bytes.
pub(super) fn is_reference(address: &str) -> bool {
    !matches!(
        crate::text::html::scheme(address).as_deref(),
        Some("data" | "javascript" | "vbscript")
    )
}

/// Returns a run of backticks longer than any in `code`.
pub(super) fn fence(code: &str, shortest: usize) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(shortest.max(longest + 1))
}

pub(super) fn code_span(code: &str) -> String {
    if code.trim().is_empty() {
        return code.to_owned();
    }
    let ticks = fence(code, 1);
    let padded = code.contains('`') || code.starts_with(' ') && code.ends_with(' ');
    let pad = if padded { " " } else { "" };
    let code = code.replace(['\r', '\n'], " ");
    format!("{ticks}{pad}{code}{pad}{ticks}")
}
