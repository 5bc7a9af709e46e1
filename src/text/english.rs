//! What the search knows of English: irregular forms, and words that say little.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::stem::stem;

const STOP_WORDS: &str = "
    a about above after again against all also am an and any are aren as at be because been before
    being below between both but by can could couldn d did didn do does doesn doing don down during
    each few for from further had hadn has hasn have haven having he her here hers herself him
    himself his how i if in into is isn it its itself just ll m may me might more most must my
    myself no nor not of off on once only or other our ours ourselves out over own please re s
    same shall she should shouldn so some such t than that the their theirs them themselves then
    there these they this those through to too under until up us ve very was wasn we were weren
    what when where which while who whom whose why will with would wouldn you your yours yourself";

/// Words that fit any subject, so that sharing one does not make a memory relevant.
const GENERIC_WORDS: &str = "
    able actually add already always another anything ask bad best better big change check come
    current day different easy even ever every everything find first fix get give go good great
    happen hello help hi keep kind know last let like likely little long look lot make many maybe
    mean mention much need never new next nothing now often ok okay old one part people place
    point put really recent remember right run say see seem set show something sort start still
    stuff sure take talk tell thank thing think time today try two type use usually want way well
    work write year yes yet";

/// Forms that no stemmer joins, each group led by its base. Those with a second meaning
/// (`left`, `saw`, `bit`, `found`) are left out.
const IRREGULAR_FORMS: &str = "
    become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, child children, choose chose chosen, come came, draw drew drawn,
    drive drove driven, eat ate eaten, fall fell fallen, feel felt, fly flew flown, foot feet,
    forget forgot forgotten, freeze froze frozen, get got gotten, give gave given,
    go goes went gone, grow grew grown, hear heard, hide hid hidden, hold held, index indices,
    keep kept, know knew known, lose lost, make made, man men, matrix matrices, mean meant,
    meet met, mouse mice, pay paid, ride rode ridden, run ran, say said, see seen, sell sold,
    send sent, show shown, sing sang sung, sleep slept, speak spoke spoken, spend spent,
    stand stood, steal stole stolen, swim swam, take took taken, teach taught, tell told,
    think thought, throw threw thrown, tooth teeth, understand understood, vertex vertices,
    wear wore worn, win won, woman women, write wrote written";

/// Returns the base of an irregular form, and any other word as it is.
pub fn base_form(word: &str) -> &str {
    static BASES: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
        let pairs = irregular_groups()
            .flat_map(|(base, forms)| forms.split(' ').map(move |form| (form, base)));
        pairs.collect()
    });
    BASES.get(word).copied().unwrap_or(word)
}

/// Returns the irregular forms whose stem is wanted.
pub fn irregular_forms(is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = &'static str> {
    static FORMS: LazyLock<Vec<(String, &str)>> = LazyLock::new(|| {
        irregular_groups()
            .map(|(base, forms)| (stem(base), forms))
            .collect()
    });
    let wanted = FORMS.iter().filter(move |(token, _)| is_wanted(token));
    wanted.flat_map(|(_, forms)| forms.split_whitespace())
}

fn irregular_groups() -> impl Iterator<Item = (&'static str, &'static str)> {
    IRREGULAR_FORMS
        .split(',')
        .filter_map(|group| group.trim().split_once(' '))
}

pub fn is_stop_word(word: &str) -> bool {
    static WORDS: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| STOP_WORDS.split_whitespace().collect());
    WORDS.contains(word)
}

pub fn is_stop_stem(token: &str) -> bool {
    static STEMS: LazyLock<FxHashSet<String>> =
        LazyLock::new(|| STOP_WORDS.split_whitespace().map(stem).collect());
    STEMS.contains(token)
}

pub fn is_generic_stem(token: &str) -> bool {
    static STEMS: LazyLock<FxHashSet<String>> =
        LazyLock::new(|| GENERIC_WORDS.split_whitespace().map(stem).collect());
    STEMS.contains(token)
}

/// Writes a count with its noun: `1 memory`, `2 memories`, `3 notes`.
pub fn counted(count: impl std::fmt::Display, noun: &str) -> String {
    match (count.to_string().as_str(), noun.strip_suffix('y')) {
        ("1", _) => format!("1 {noun}"),
        (count, Some(root)) => format!("{count} {root}ies"),
        (count, None) => format!("{count} {noun}s"),
    }
}
