use std::process::ExitCode;

use super::{Invocation, output};
use crate::app::review::{KnownWords, Review, ReviewEntry, ReviewRequest, Suggestion};
use crate::config::Flags;
use crate::error::Result;
use crate::model::short_id;
use crate::text::one_line;

pub type Args = ReviewRequest;

pub fn run(args: Args, invocation: &Invocation) -> Result<ExitCode> {
    let request = ReviewRequest {
        store_flags: store_flags(&invocation.flags),
        ..args
    };
    let review = invocation
        .larder()?
        .review(request, &KnownWords::default())?;
    if !invocation.json {
        output::warnings(&review.warnings);
    }
    invocation.show(&review, readable)
}

fn store_flags(flags: &Flags) -> Vec<String> {
    let paths = [("--db", &flags.db), ("--project", &flags.project)].into_iter();
    let given = paths
        .filter_map(|(flag, path)| Some([flag.to_owned(), path.as_ref()?.display().to_string()]));
    given
        .flatten()
        .chain(flags.global.then(|| "--global".to_owned()))
        .collect()
}

fn readable(review: &Review) -> String {
    let stale = review.stale.iter().map(|item| {
        let reason = format!("changed or gone: {}", item.stale.join(", "));
        block([heading(&item.entry), detail(&reason)], &item.commands)
    });
    let duplicates = review.duplicates.iter().map(|pair| {
        let lines = [("newer", &pair.newer), ("older", &pair.older)].map(|(age, side)| {
            let line = format!("{}, {age}", heading(&side.entry));
            if side.excerpt == side.entry.title {
                line
            } else {
                format!("{line}\n{}", detail(&side.excerpt))
            }
        });
        block(lines, &pair.commands)
    });
    let faded = review.faded.iter().map(|item| {
        let reason = format!(
            "unused since {}, strength {:.2}",
            item.entry.last_used_at.date(),
            item.entry.strength
        );
        block([heading(&item.entry), detail(&reason)], &item.commands)
    });
    let promotable = review
        .promotable
        .iter()
        .map(|item| block([heading(&item.entry), detail(&item.reason)], &item.commands));

    let counts = &review.counts;
    let sections = [
        section("Stale", counts.stale, stale.collect()),
        section("Near-duplicates", counts.duplicates, duplicates.collect()),
        section("Faded", counts.faded, faded.collect()),
        section(
            "Ready for promotion",
            counts.promotable,
            promotable.collect(),
        ),
    ];
    let sections: Vec<String> = sections.into_iter().flatten().collect();
    if sections.is_empty() {
        return "Nothing to review.".into();
    }
    sections.join("\n\n")
}

fn section(title: &str, total: usize, blocks: Vec<String>) -> Option<String> {
    let count = match blocks.len() {
        0 => return None,
        shown if shown < total => format!("{shown} of {total}; --limit shows more"),
        _ => total.to_string(),
    };
    Some(format!("{title} ({count})\n\n{}", blocks.join("\n\n")))
}

fn block(lines: [String; 2], commands: &[Suggestion]) -> String {
    let commands = commands.iter().map(|Suggestion { purpose, command }| {
        detail(&format!("{:16}{command}", format!("{purpose}:")))
    });
    lines
        .into_iter()
        .chain(commands)
        .collect::<Vec<_>>()
        .join("\n")
}

fn heading(entry: &ReviewEntry) -> String {
    format!(
        "  {}  {} ({})",
        short_id(&entry.id),
        one_line(&entry.title),
        entry.scope
    )
}

fn detail(text: &str) -> String {
    format!("{:12}{text}", "")
}
