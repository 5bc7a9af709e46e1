//! What changed between two backups.

use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use similar::TextDiff;

use super::paging::{Page, PageRequest, slice};
use super::selection::Current;
use crate::error::Result;
use crate::heptabase::Heptabase;
use crate::heptabase::format::Kind;
use crate::heptabase::format::compare::{
    ChangeKind, Difference, Place, Version, Versions, differences,
};
use crate::heptabase::index::{ParsedBackup, SubProgress};
use crate::progress::Progress;
use crate::text::shorten;

const DEFAULT_CHANGES: usize = 100;
const MAX_DIFF_CHARS: usize = 5_000;
/// After this time a diff is still right, and only longer than it need be.
const DIFF_TIMEOUT: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum CompareType {
    #[default]
    Summary,
    Changes,
    Detailed,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CompareRequest {
    /// The id or path of the earlier backup.
    pub backup1: String,
    /// The id or path of the later one.
    pub backup2: String,
    /// summary (the default) counts, changes lists, and detailed adds text diffs.
    #[serde(default)]
    pub compare_type: CompareType,
    #[serde(flatten)]
    pub paging: PageRequest,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    Card,
    Whiteboard,
    Connection,
    Journal,
    /// Sections, text elements, and the cards that are not notes.
    Element,
}

impl Group {
    const ALL: [Self; 5] = [
        Self::Card,
        Self::Whiteboard,
        Self::Connection,
        Self::Journal,
        Self::Element,
    ];

    fn versions(self, parsed: &ParsedBackup) -> Result<Versions> {
        match self {
            Self::Card => parsed.versions(&[Kind::Note]),
            Self::Whiteboard => parsed.versions(&[Kind::Whiteboard]),
            Self::Connection => parsed.connection_versions(),
            Self::Journal => parsed.versions(&[Kind::Journal]),
            Self::Element => {
                let is_other =
                    |kind: &Kind| !matches!(kind, Kind::Note | Kind::Whiteboard | Kind::Journal);
                parsed.versions(&Vec::from_iter(Kind::ALL.into_iter().filter(is_other)))
            }
        }
    }
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct ChangeCounts {
    pub added: usize,
    pub removed: usize,
    pub modified: usize,
    pub moved: usize,
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub backup1: String,
    pub backup2: String,
    pub cards: ChangeCounts,
    pub whiteboards: ChangeCounts,
    pub connections: ChangeCounts,
    pub journals: ChangeCounts,
    pub elements: ChangeCounts,
    #[serde(flatten)]
    pub changes: Option<Page<Changes>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Changes {
    pub changes: Vec<ObjectChange>,
    total: usize,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ObjectChange {
    #[serde(rename = "type")]
    pub group: Group,
    pub change: ChangeKind,
    pub id: String,
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_title: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<&'static str>,
    /// The places that it has left and taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<Vec<Place>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    to: Option<Vec<Place>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    diff_is_cut: bool,
}

impl Heptabase {
    /// Reports what changed between two backups.
    pub fn compare_backups(
        &self,
        request: CompareRequest,
        progress: &dyn Progress,
    ) -> Result<Comparison> {
        let old = self.backup_by_id_or_path(&request.backup1)?;
        let new = self.backup_by_id_or_path(&request.backup2)?;
        // Reading on through one comparison is not making another.
        if request.paging.is_first() {
            self.rate.admit(Instant::now())?;
        }
        let old = self.open_backup(old, &SubProgress(progress, 0..450))?;
        let new = self.open_backup(new, &SubProgress(progress, 450..900))?;
        let comparing = SubProgress(progress, 900..1000);
        let mut versions = Vec::new();
        for (group, done) in Group::ALL.into_iter().zip(1..) {
            versions.push((
                group,
                group.versions(&old.parsed)?,
                group.versions(&new.parsed)?,
            ));
            comparing.report(done, Some(Group::ALL.len() as u64))?;
        }
        let mut found = Vec::new();
        for (group, old, new) in &versions {
            found.extend(
                differences(old, new)
                    .into_iter()
                    .map(|difference| (*group, difference)),
            );
        }
        found.sort_by_key(|(_, difference)| difference.happening);

        let changes = (request.compare_type != CompareType::Summary).then(|| {
            request.paging.list(DEFAULT_CHANGES, |range| {
                let changes = slice(&found, &range).iter().map(|(group, difference)| {
                    comparing.report(1, Some(1))?;
                    let mut change = describe(*group, difference);
                    if request.compare_type == CompareType::Detailed
                        && change.change == ChangeKind::Modified
                    {
                        let diff = diff(difference, &old, &new)?;
                        change.diff_is_cut =
                            !request.paging.is_whole && diff.chars().count() > MAX_DIFF_CHARS;
                        change.diff = Some(if change.diff_is_cut {
                            shorten(&diff, MAX_DIFF_CHARS)
                        } else {
                            diff
                        });
                    }
                    Ok(change)
                });
                let (changes, total) = (changes.collect::<Result<_>>()?, found.len());
                Ok((Changes { changes, total }, total))
            })
        });
        let [cards, whiteboards, connections, journals, elements] =
            Group::ALL.map(|group| tally(&found, group));
        let warnings_of = |side: &Current| {
            let warnings = side.warnings().into_iter();
            Vec::from_iter(warnings.map(|warning| format!("{}: {warning}", side.backup.id)))
        };
        Ok(Comparison {
            changes: changes.transpose()?,
            warnings: [warnings_of(&old), warnings_of(&new)].concat(),
            backup1: old.backup.id,
            backup2: new.backup.id,
            cards,
            whiteboards,
            connections,
            journals,
            elements,
        })
    }
}

fn tally(found: &[(Group, Difference)], group: Group) -> ChangeCounts {
    let count = |happening| {
        found
            .iter()
            .filter(|(of, each)| *of == group && each.happening == happening)
            .count()
    };
    ChangeCounts {
        added: count(ChangeKind::Added),
        removed: count(ChangeKind::Removed),
        modified: count(ChangeKind::Modified),
        moved: count(ChangeKind::Moved),
    }
}

fn describe(group: Group, difference: &Difference) -> ObjectChange {
    let Difference {
        id,
        happening,
        old,
        new,
    } = *difference;
    let title = |version: Option<&Version>| version.map(|version| version.title.clone());
    let only_in = |here: Option<&Version>, there: Option<&Version>| {
        let (here, there) = here.zip(there).filter(|_| happening == ChangeKind::Moved)?;
        Some(
            here.places
                .iter()
                .filter(|place| !there.places.contains(place))
                .cloned()
                .collect(),
        )
    };
    let is_modified = happening == ChangeKind::Modified;
    ObjectChange {
        group,
        change: happening,
        id: id.to_owned(),
        title: title(new.or(old)).unwrap_or_default(),
        previous_title: title(old).filter(|_| is_modified && title(old) != title(new)),
        fields: if is_modified {
            difference.changed_fields()
        } else {
            Vec::new()
        },
        from: only_in(old, new),
        to: only_in(new, old),
        diff: None,
        diff_is_cut: false,
    }
}

/// A unified diff of the fields that changed, with the content as Markdown.
fn diff(difference: &Difference, old: &Current, new: &Current) -> Result<String> {
    let changed = difference.changed_fields();
    let text = |version: Option<&Version>, side: &Current| {
        let mut text = String::new();
        let fields = version.into_iter().flat_map(|version| &version.fields);
        for (name, value) in fields.filter(|(name, _)| changed.contains(name)) {
            text += &match side.parsed.card_by_id(difference.id)? {
                Some(card) if *name == "content" => card.markdown + "\n",
                _ => format!("{name}: {value}\n"),
            };
        }
        Result::<String>::Ok(text)
    };
    let (before, after) = (text(difference.old, old)?, text(difference.new, new)?);
    let diff = TextDiff::configure()
        .timeout(DIFF_TIMEOUT)
        .diff_lines(before.as_str(), after.as_str());
    Ok(diff.unified_diff().context_radius(1).to_string())
}
