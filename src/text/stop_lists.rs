//! The stop words of languages other than English, from the `stop-words` crate. `build.rs` reads
//! this file too.

/// These share their letters with English, where `die`, `war` and `con` are words of substance. So
/// a list counts only for a query that is in its language.
pub const LATIN_LANGUAGES: [&str; 16] = [
    "de", "es", "fr", "pt", "it", "nl", "sv", "da", "no", "fi", "pl", "cs", "tr", "id", "ro", "hu",
];

pub fn stop_list(language: &str) -> impl Iterator<Item = &'static str> + use<> {
    // The lists were made for prose, and lack some words of questions and requests.
    let missing = match language {
        "de" => "bitte warum wann wer wem wen wieso wurde wurden worden kannst gibt",
        "es" => "cuál cuáles cuánto cuánta cuántos cuántas quién puedes puede ser favor",
        "fr" => "cet cette comment pourquoi quand quel quelle quels quelles quoi plaît",
        "ru" => "это этим этих какие каким каких какое каком какую сколько почему пожалуйста",
        _ => "",
    };
    let words = stop_words::get(language).iter().copied();
    words.chain(missing.split_whitespace())
}
