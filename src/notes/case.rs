//! How note apps compare titles and tags.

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
