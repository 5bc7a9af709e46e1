//! Catching up with the memories and notes that lack vectors, a short step at a time.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::embedder::Embedder;
use crate::embed::model::pack;
use crate::error::Result;
use crate::model::Timestamp;
use crate::store::Store;
use crate::store::StoreWriter;
use crate::store::vectors::Text;

/// About a second of work for one core: so much of short texts, or so many passages of a long one.
const STEP_BYTES: u32 = 12 << 10;
const STEP_PASSAGES: usize = 24;
/// The size limit of a memory. The rest of a longer note is found by its words alone.
const MAX_BYTES: usize = 1 << 20;
/// How long other processes keep off a backlog after a step on it.
const CLAIM_DAYS: f64 = 10.0 / 86_400.0;
/// How soon new writes get ahead of a long backlog.
const RELIST_AFTER: Duration = Duration::from_secs(5);

/// What is left to embed in one file.
#[derive(Default)]
pub(super) struct Backlog {
    /// Numbers and sizes, to be taken from the end: short texts first, and the newest of those.
    waiting: Vec<(i64, u32)>,
    /// A long text, part done, which short ones may overtake.
    in_progress: Option<Job>,
    /// When `waiting` was listed, and the file's count of changes then.
    listed: Option<(Instant, i64)>,
}

struct Job {
    source: Text,
    /// The title and the content.
    text: String,
    content_start: usize,
    /// The passages still to do.
    spans: Vec<Range<usize>>,
    packed: Vec<u8>,
}

impl Backlog {
    pub fn len(&self) -> usize {
        self.waiting.len() + usize::from(self.in_progress.is_some())
    }

    /// Lists what lacks vectors. This costs next to nothing while the file is unchanged.
    pub fn refresh(&mut self, store: &Arc<Store>, identity: &str) -> Result<()> {
        let db = store.reader()?;
        let changes = db.changes()?;
        let is_fresh = |(at, then): (Instant, i64)| {
            then == changes || (self.len() > 0 && at.elapsed() < RELIST_AFTER)
        };
        if !self.listed.is_some_and(is_fresh) {
            let mut waiting = db.unembedded(identity)?;
            if let Some(job) = &self.in_progress {
                match waiting
                    .iter()
                    .position(|(number, _)| *number == job.source.number)
                {
                    Some(place) => drop(waiting.remove(place)),
                    None => self.in_progress = None,
                }
            }
            waiting.sort_by_key(|(_, size)| *size <= STEP_BYTES);
            (self.waiting, self.listed) = (waiting, Some((Instant::now(), changes)));
        }
        Ok(())
    }

    /// Embeds a little, outside any transaction, and says how many texts that finished.
    pub fn step(
        &mut self,
        store: &StoreWriter,
        embedder: &Embedder,
        threads: usize,
    ) -> Result<usize> {
        // After a failure the texts that were in hand must be listed again.
        self.try_step(store, embedder, threads)
            .inspect_err(|_| *self = Self::default())
    }

    fn try_step(
        &mut self,
        store: &StoreWriter,
        embedder: &Embedder,
        threads: usize,
    ) -> Result<usize> {
        let baseline = embedder.baseline(&*store.reader()?)?;
        let mut jobs = self.next_jobs(store, embedder, threads)?;
        let share = |job: &Job| {
            job.spans.len().min(if job.is_long() {
                STEP_PASSAGES * threads
            } else {
                usize::MAX
            })
        };
        let passages: Vec<&str> = jobs
            .iter()
            .flat_map(|job| {
                job.spans[..share(job)]
                    .iter()
                    .map(|span| &job.text[span.clone()])
            })
            .collect();
        let mut vectors = embedder.passages(&passages, baseline, threads)?.into_iter();
        for job in &mut jobs {
            let spans = job.spans.drain(..share(job));
            let starts = spans.map(|span| span.start.saturating_sub(job.content_start));
            job.packed.extend(pack(starts.zip(&mut vectors)));
        }
        if let Some(unfinished) = jobs.pop_if(|job| !job.spans.is_empty()) {
            self.in_progress = Some(unfinished);
        }

        let claim = if self.len() > 0 { CLAIM_DAYS } else { 0.0 };
        let identity = embedder.identity();
        store.write(|tx| {
            tx.claim_embedding(
                identity,
                &baseline.to_bytes(),
                Timestamp::now().plus_days(claim),
            )?;
            jobs.iter()
                .try_for_each(|job| tx.put_vectors(identity, &job.source, &job.packed))
        })?;
        Ok(jobs.len())
    }

    /// Takes several short texts, or else one long one.
    fn next_jobs(
        &mut self,
        store: &Arc<Store>,
        embedder: &Embedder,
        threads: usize,
    ) -> Result<Vec<Job>> {
        let mut numbers = Vec::new();
        let mut room = STEP_BYTES * threads as u32;
        while let Some((number, size)) = self
            .waiting
            .pop_if(|(_, size)| *size <= room.min(STEP_BYTES))
        {
            numbers.push(number);
            // However short a text is, it has a title and markers.
            room = room.saturating_sub(size.max(64));
        }
        if numbers.is_empty() {
            if let Some(job) = self.in_progress.take() {
                return Ok(vec![job]);
            }
            numbers.extend(self.waiting.pop().map(|(number, _)| number));
        }
        let mut jobs = Vec::new();
        for number in numbers {
            if let Some(source) = store.read(|db| db.text_to_embed(number))? {
                jobs.push(Job::new(source, embedder)?);
            }
        }
        Ok(jobs)
    }
}

impl Job {
    fn new(source: Text, embedder: &Embedder) -> Result<Self> {
        let fields = &source.fields;
        let content = &fields.content[..fields.content.floor_char_boundary(MAX_BYTES)];
        let opening = content.trim_start_matches(['#', ' ']);
        let title = fields
            .title
            .as_deref()
            .filter(|title| !opening.starts_with(title));
        let mut text = title.map(|title| format!("{title}\n")).unwrap_or_default();
        let content_start = text.len();
        text.push_str(content);
        // The model would otherwise overrule the prompts that only a cue has words for.
        text.extend(fields.cues().flat_map(|cue| ["\n", cue]));
        let spans = embedder.split(&text)?;
        Ok(Self {
            source,
            text,
            content_start,
            spans,
            packed: Vec::new(),
        })
    }

    fn is_long(&self) -> bool {
        self.source.fields.content.len() > STEP_BYTES as usize
    }
}
