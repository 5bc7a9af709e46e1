//! JavaScript writes half of an emoji that it cut in two as a lone surrogate, which parsers refuse.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Replaces each escaped lone surrogate in JSON text with `\ufffd`.
/// The two are of one length, so offsets in the text still hold.
pub fn replace_lone_surrogates(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pair = r"\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}";
        let half = r"\\u[dD][89a-fA-F][[:xdigit:]]{2}";
        Regex::new(&format!(r"(\\\\|{pair})|{half}")).expect("the pattern is valid")
    });
    if !json.contains(r"\ud") && !json.contains(r"\uD") {
        return json.into();
    }
    ESCAPE.replace_all(json, |found: &Captures| {
        let whole = found.get(1).map(|whole| whole.as_str());
        whole.unwrap_or(r"\ufffd").to_owned()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_halves_are_replaced() {
        assert_eq!(
            replace_lone_surrogates(r"\ud83d\uDE42 \\ud83d \uD83D \ude42\ud83d"),
            r"\ud83d\uDE42 \\ud83d \ufffd \ufffd\ufffd"
        );
    }
}
