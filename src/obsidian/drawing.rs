//! Drawings of the Excalidraw plugin, which are Markdown files that end in their shapes' data.

use std::sync::LazyLock;

use regex::Regex;

static DATA: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?m)^(%%\s*)?#{1,2} Drawing\s*```(compressed-)?json";
    Regex::new(pattern).expect("the pattern is valid")
});

/// The lines that the plugin writes into every drawing, and the id after each label.
static BOILERPLATE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?mi)^(==⚠.*|%%|#{1,2} (Excalidraw Data|Text Elements|Element Links|Embedded Files))$| \^[\w-]+$";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Returns a drawing without its data. The words on it stay.
pub fn without_data(text: &str) -> &str {
    DATA.find(text).map_or(text, |data| &text[..data.start()])
}

/// Returns only what the drawing's owner wrote.
pub fn words(body: &str) -> String {
    BOILERPLATE.replace_all(without_data(body), "").into_owned()
}
