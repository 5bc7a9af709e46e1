//! `larder doctor` and `larder --selftest`.

use std::process::ExitCode;

use serde::Serialize;

use super::{Invocation, output};
use crate::app;
use crate::error::Result;
use crate::features;
use crate::model::{Check, Health};

#[derive(clap::Args)]
pub struct Args {
    /// Mend a damaged store or index, and bring back lost memories from snapshots
    #[arg(long)]
    repair: bool,
    /// Create, change and trash one test note in Bear, and report each step
    #[arg(long)]
    bear_roundtrip: bool,
}

#[derive(Serialize)]
struct DoctorReport {
    ok: bool,
    version: &'static str,
    checks: Vec<Check>,
}

pub fn run(args: Args, invocation: &Invocation) -> Result<ExitCode> {
    let larder = invocation.larder()?;
    if args.repair {
        larder.refuse_if_read_only()?;
    }
    let mut checks = features::doctor(&larder, args.repair, &output::Bar::new("Indexing"));
    if args.bear_roundtrip {
        checks.extend(larder.bear.roundtrip());
    }
    let ok = checks.iter().all(|check| check.status != Health::Fail);
    let report = DoctorReport {
        ok,
        version: env!("CARGO_PKG_VERSION"),
        checks,
    };
    invocation.show(&report, |report| {
        report
            .checks
            .iter()
            .map(line)
            .collect::<Vec<_>>()
            .join("\n")
    })?;
    Ok(ExitCode::from(if larder.has_unusable_store() {
        2
    } else {
        u8::from(!ok)
    }))
}

pub fn selftest(invocation: &Invocation) -> Result<ExitCode> {
    let report = app::selftest::selftest(invocation.larder());
    output::json(&report)?;
    if let Some(error) = &report.error {
        output::remark(&format!("Error: {error}"));
    }
    Ok(ExitCode::from(if report.could_open {
        u8::from(!report.ok)
    } else {
        2
    }))
}

fn line(check: &Check) -> String {
    let status = match check.status {
        Health::Ok => "ok",
        Health::Warn => "warn",
        Health::Fail => "FAIL",
    };
    let fix = check
        .fix
        .as_ref()
        .map(|fix| format!("\n      fix: {fix}"))
        .unwrap_or_default();
    format!("{status:<5} {}: {}{fix}", check.name, check.detail)
}
