//! How Bear's titles and tags compare.

use unicode_normalization::UnicodeNormalization;

/// Drops letter case and Unicode form, in every script. Accents stay.
pub fn fold_case(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(text.len());
    for letter in text.nfc() {
        match letter {
            _ if letter.is_ascii() => folded.push(letter.to_ascii_lowercase()),
            'İ' => folded.push('i'),
            // By way of upper case, so that ß meets SS and ς meets σ.
            _ => folded.extend(
                letter
                    .to_lowercase()
                    .flat_map(char::to_uppercase)
                    .flat_map(char::to_lowercase),
            ),
        }
    }
    folded
}

/// The name in `work`, `#work` or `#my tag#`.
pub fn bare_tag(given: &str) -> &str {
    let given = given.trim();
    let name = if given.starts_with('#') {
        given.trim_matches('#')
    } else {
        given
    };
    name.trim().trim_matches('/')
}

/// `car` covers `Car` and `car/tyres`, and not `career`.
pub fn tag_covers(parent: &str, tag: &str) -> bool {
    fold_case(tag)
        .strip_prefix(&fold_case(parent))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The tags that Bear needs to see written: it adds their parents by itself.
pub fn leaf_tags(tags: &[String]) -> Vec<String> {
    let has_child = |tag: &String| {
        tags.iter()
            .any(|other| other.len() > tag.len() && tag_covers(tag, other))
    };
    tags.iter().filter(|tag| !has_child(tag)).cloned().collect()
}
