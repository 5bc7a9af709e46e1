//! What a query says beside its words: a title, the files that it names, a time or a kind.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::words::EntryKey;
use super::{Corpus, Origin};
use crate::app::Larder;
use crate::error::Result;
use crate::model::Timestamp;
use crate::rank::Hit;
use crate::store::{Filter, Lookup, Order, Part};
use crate::text::{Intent, Query, title_token};

const TITLE_BONUS: f64 = 4.0;
const FILE_BONUS: f64 = 3.0;
const FOLDER_BONUS: f64 = 2.0;
/// The factor on a hit of the time and kind that a query asks for beside its subject.
const INTENT_FACTOR: f64 = 1.3;
/// The factor on a hit that is tied under the working directory, which only wins near-ties.
const NEARBY_FACTOR: f64 = 1.06;
/// Each hint covers the newest so many of the memories that it fits.
const MAX_HINTED: usize = 1000;

#[derive(Clone, Copy, Default)]
struct Hint {
    is_titled: bool,
    tie_bonus: f64,
    fits_intent: bool,
    is_nearby: bool,
}

/// The memories that are favoured whatever their words.
#[derive(Default)]
pub(super) struct Hints(FxHashMap<EntryKey, Hint>);

impl Hint {
    fn bonus(self) -> f64 {
        self.tie_bonus + if self.is_titled { TITLE_BONUS } else { 0.0 }
    }

    fn factor(self) -> f64 {
        (if self.fits_intent { INTENT_FACTOR } else { 1.0 })
            * (if self.is_nearby { NEARBY_FACTOR } else { 1.0 })
    }
}

impl Hints {
    /// Marks the memories and notes whose title is the query.
    pub fn add_titled(&mut self, corpora: &[Corpus], query: &Query) -> Result<()> {
        let token: Vec<String> = title_token(&query.text).into_iter().collect();
        for (index, corpus) in corpora.iter().enumerate() {
            let titled = corpus.postings(Lookup::AllOf(&token), Part::Text, MAX_HINTED)?;
            for number in titled.numbers() {
                self.at((index, number)).is_titled = true;
            }
        }
        Ok(())
    }

    /// Returns the memories that are hits even if they share no word with the query.
    pub fn certain_hits(&self) -> impl Iterator<Item = EntryKey> {
        let certain = self.0.iter().filter(|(_, hint)| hint.bonus() > 0.0);
        certain.map(|(key, _)| *key)
    }

    /// Returns what a score by words becomes with the hints.
    pub fn raise(&self, key: EntryKey, score: f64) -> f64 {
        let hint = self.0.get(&key);
        hint.map_or(score, |hint| score * hint.factor() + hint.bonus())
    }

    pub fn apply(&self, hit: &mut Hit) {
        let key = (hit.corpus, hit.number);
        if let Some(hint) = self.0.get(&key) {
            hit.score = self.raise(key, hit.score);
            hit.parts.exact += hint.bonus();
            hit.is_titled |= hint.is_titled;
            hit.is_tied = hint.tie_bonus > 0.0;
            hit.is_strong |= hit.is_titled || hit.is_tied;
        }
    }

    fn at(&mut self, key: EntryKey) -> &mut Hint {
        self.0.entry(key).or_default()
    }
}

impl Larder {
    /// Gathers the hints that need no index: ties to files, and the time and kind.
    pub(super) fn hints(&self, corpora: &[Corpus], query: &Query) -> Result<Hints> {
        let mut hints = Hints::default();
        let folder = self.working_folder();
        for (index, corpus) in memory_corpora(corpora) {
            let mut tied = FxHashMap::<i64, f64>::default();
            for path in query.paths.iter().map(|path| self.path_in_project(path)) {
                let from_here = folder.iter().map(|folder| format!("{folder}/{path}"));
                // The empty path would be the whole project.
                for path in from_here.chain([path.clone()]).filter(|_| path.len() > 1) {
                    for number in corpus.db.tied_to(&path)? {
                        tied.entry(number).or_insert(FOLDER_BONUS);
                    }
                }
                if !path.ends_with('/') {
                    let by_name = corpus.db.tied_by_name(&path)?.into_iter();
                    tied.extend(by_name.map(|number| (number, FILE_BONUS)));
                }
            }
            let mut tied: Vec<_> = tied.into_iter().collect();
            tied.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
            for (number, bonus) in tied.into_iter().take(MAX_HINTED) {
                if corpus.db.passes(&corpus.filter, number)? {
                    hints.at((index, number)).tie_bonus = bonus;
                }
            }
            if let Some(folder) = &folder {
                for number in corpus.db.tied_within(folder)? {
                    hints.at((index, number)).is_nearby = true;
                }
            }
            for number in fitting(corpus, &query.intent, MAX_HINTED)? {
                hints.at((index, number)).fits_intent = true;
            }
        }
        Ok(hints)
    }

    /// Returns the working directory's path in the project, unless it is the root.
    fn working_folder(&self) -> Option<String> {
        let project = self.settings.project.as_ref()?;
        let folder = with_slashes(project.start.strip_prefix(&project.root).ok()?);
        (!folder.is_empty()).then_some(folder)
    }

    /// Takes the project's root off an absolute path.
    fn path_in_project(&self, path: &str) -> String {
        let project = self.settings.project.as_ref();
        let Some(project) = project.filter(|_| Path::new(path).is_absolute()) else {
            return path.trim_start_matches("../").to_owned();
        };
        let real = crate::files::real_path(Path::new(path));
        let inside = real.strip_prefix(&project.root);
        inside.map_or_else(|_| path.to_owned(), with_slashes)
    }
}

/// Returns the answer to a query that has no subject: the memories of its time and kind, newest
/// first. For any other query it returns nothing.
pub(super) fn asked_for(corpora: &[Corpus], query: &Query, depth: usize) -> Result<Vec<Hit>> {
    let mut dated = Vec::new();
    for (index, corpus) in memory_corpora(corpora).filter(|_| query.intent.is_whole_query) {
        for number in fitting(corpus, &query.intent, depth)? {
            let memory = corpus.db.memory(number)?;
            dated.extend(memory.map(|memory| (memory.confirmed_at, index, number)));
        }
    }
    dated.sort_by_key(|(confirmed_at, ..)| std::cmp::Reverse(*confirmed_at));
    let to_hit = |(_, corpus, number)| Hit {
        corpus,
        number,
        score: 1.0,
        is_asked_for: true,
        is_strong: true,
        ..Hit::default()
    };
    Ok(dated.into_iter().take(depth).map(to_hit).collect())
}

/// Returns the newest memories of the intent's time and kind that also pass the search's filter.
fn fitting(corpus: &Corpus, intent: &Intent, limit: usize) -> Result<Vec<i64>> {
    if intent.is_empty() {
        return Ok(Vec::new());
    }
    let given = &corpus.filter;
    let (since, until) = intent
        .period
        .map(|period| period.bounds(Timestamp::now()))
        .unzip();
    let filter = Filter {
        kind: given.kind.clone().or(intent.kind.map(String::from)),
        since: given.since.max(since),
        until: given.until.into_iter().chain(until).min(),
        ..given.clone()
    };
    corpus.db.numbers(&filter, Order::Confirmed, limit)
}

fn memory_corpora(corpora: &[Corpus]) -> impl Iterator<Item = (usize, &Corpus)> {
    let all = corpora.iter().enumerate();
    all.filter(|(_, corpus)| matches!(corpus.origin, Origin::Memories(_)))
}

fn with_slashes(path: &Path) -> String {
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    parts.join("/")
}
