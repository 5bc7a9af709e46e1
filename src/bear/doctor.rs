//! What `larder doctor` says about Bear, Obsidian and promotions.

use std::path::Path;

use super::tools::write::{AddTags, AddText, CreateNote, OneNote, Written};
use super::{Listing, is_running};
use crate::app::Larder;
use crate::config::notes::Target;
use crate::error::Result;
use crate::model::{Check, Timestamp};
use crate::obsidian::Vault;
use crate::platform::Platform;
use crate::promote;

const WHERE_THE_TOKEN_IS: &str = "Bear shows it under Help > Advanced > API Token";
const TEST_TAG: &str = "larder-roundtrip";

/// For `larder doctor`.
pub fn checks(larder: &Larder) -> Vec<Check> {
    let notes = &larder.settings.notes;
    let mut checks = vec![database(larder)];
    if notes.has_bear() {
        checks.extend([opener(larder), token(larder)]);
        checks.extend(outbox(larder, Target::Bear));
    }
    if let Some(root) = &notes.vault {
        checks.push(vault(root));
        checks.extend(outbox(larder, Target::Obsidian));
    }
    checks
}

/// For `larder doctor --bear-roundtrip`. It ends in the trash even when a step fails.
pub fn roundtrip(larder: &Larder) -> Vec<Check> {
    let created = larder.bear_create_note(CreateNote {
        title: format!("Larder round trip {}", Timestamp::now()),
        text: Some("A test note from `larder doctor`: a + b & c, 50%, möte, 日本語.".into()),
        tags: None,
    });
    let id = created.as_ref().ok().and_then(|done| done.note_id.clone());
    let mut checks = vec![step("create", created)];
    let Some(id) = id else {
        return checks;
    };
    let note = || OneNote {
        note_id: id.clone(),
    };
    let appended = larder.bear_append(AddText {
        note_id: id.clone(),
        text: "An appended line.".into(),
    });
    checks.push(step("append", appended));
    let tagged = larder.bear_add_tags(AddTags {
        note_id: id.clone(),
        tags: vec![TEST_TAG.into()],
    });
    checks.push(step("tag", tagged));
    checks.push(step("archive", larder.bear_archive_note(note())));
    checks.push(step("trash", larder.bear_trash_note(note())));
    checks
}

fn step(action: &str, written: Result<Written>) -> Check {
    let name = format!("bear {action}");
    match written {
        Ok(Written {
            error: None,
            note_id,
            ..
        }) => Check::ok(
            name,
            format!("confirmed in {}", note_id.unwrap_or_default()),
        ),
        Ok(Written { error, .. }) => Check::fail(name, error.unwrap_or_default()),
        Err(error) => Check::fail(name, error),
    }
}

fn database(larder: &Larder) -> Check {
    let settings = &larder.settings.notes.bear;
    let described = larder.bear_path().and_then(|path| {
        let count = larder.bear_database()?.list(&Listing::default())?.len();
        Ok(format!("{count} notes in {}", path.display()))
    });
    let may_be_here = settings.database.is_some() || Platform::CURRENT == Platform::MacOs;
    match described {
        Ok(detail) => Check::ok("bear", detail),
        Err(cause) if settings.enabled && may_be_here => Check::fail("bear", cause),
        Err(off) if settings.enabled || settings.database.is_some() => Check::warn("bear", off),
        Err(off) => Check::ok("bear", off),
    }
}

fn opener(larder: &Larder) -> Check {
    const NAME: &str = "bear writes";
    let opener = larder.bear_opener();
    let program = opener.program();
    if let Err(error) = opener.check() {
        return Check::warn(NAME, error);
    }
    if !is_program(Path::new(program)) {
        return Check::fail(NAME, format!("the opener {program} was not found"))
            .with_fix("correct LARDER_BEAR_OPENER");
    }
    let app = match opener.is_system.then(is_running).flatten() {
        Some(true) => "; Bear is running",
        Some(false) => "; Bear is not running, and the first write starts it",
        None => "",
    };
    let detail = format!("through {program}{app}. `larder doctor --bear-roundtrip` tries them");
    Check::ok(NAME, detail)
}

fn is_program(program: &Path) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut places = std::env::split_paths(&path).map(|folder| folder.join(program));
    let exists = |file: &Path| file.is_file() || file.with_extension("exe").is_file();
    exists(program) || places.any(|file| exists(&file))
}

/// Bear answers a token only to an app with a URL scheme of its own, so the shape is all we see.
fn token(larder: &Larder) -> Check {
    const NAME: &str = "bear token";
    let unneeded = "No action that Larder uses needs one, so none is sent";
    match &larder.settings.notes.bear.token {
        None => Check::ok(NAME, format!("not set. {unneeded}. {WHERE_THE_TOKEN_IS}")),
        Some(token) if token.has_usual_shape() => Check::ok(
            NAME,
            format!("set, and of the usual shape. {unneeded}. {WHERE_THE_TOKEN_IS}"),
        ),
        Some(_) => Check::warn(NAME, "set, but not three groups of six characters").with_fix(
            format!("copy it again, or unset LARDER_BEAR_API_TOKEN. {WHERE_THE_TOKEN_IS}"),
        ),
    }
}

fn vault(root: &Path) -> Check {
    match Vault::new(root).list(&mut |_| {}) {
        Err(error) => Check::fail("obsidian", error),
        Ok(listing) => match listing.unreadable.first() {
            Some((_, cause)) => Check::warn("obsidian", cause).with_fix("change its permissions"),
            None => {
                let detail = format!("{} notes in {}", listing.notes.len(), root.display());
                Check::ok("obsidian", detail)
            }
        },
    }
}

/// A store that cannot be read has a check of its own.
fn outbox(larder: &Larder, target: Target) -> Option<Check> {
    let target = target.name();
    let (_, pending) = promote::counts(larder, target).ok()?;
    (pending > 0).then(|| {
        Check::warn(format!("{target} promotions"), format!("{pending} pending"))
            .with_fix(format!("run `larder promote --auto --target {target}`"))
    })
}
