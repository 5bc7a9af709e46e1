//! A stand-in for Bear, for machines that have none: `stand_in_bear FOLDER URL`.
//!
//! As `open` does, it exits before the URL takes effect and says nothing of a bad one. In FOLDER:
//!
//! - `database.sqlite` has Bear 2's schema, and is created if it is missing.
//! - `urls` and `errors` list what it was given and what it could not apply.
//! - `script` holds one behaviour a line for the next calls: `ok`, `at-once`, `slow`, `drop`,
//!   `hold` (kept in `held`), `fail`, `apply-and-fail`, `time-out` (held, with error -1712), or
//!   `misjoin` (a line break goes before text that was to be joined on).

mod library;
mod request;

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

fn main() -> std::io::Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.as_slice() {
        [folder, url] => open(Path::new(folder), url),
        [folder, url, delay_ms] => {
            std::thread::sleep(Duration::from_millis(delay_ms.parse().unwrap_or(0)));
            apply(Path::new(folder), url).map(|()| ExitCode::SUCCESS)
        }
        _ => {
            eprintln!("usage: stand_in_bear FOLDER URL");
            Ok(ExitCode::from(2))
        }
    }
}

fn open(folder: &Path, url: &str) -> std::io::Result<ExitCode> {
    let behaviour = next_behaviour(folder)?;
    match behaviour.as_str() {
        "drop" | "fail" => {}
        "hold" | "time-out" => add_line(&folder.join("held"), url)?,
        "at-once" | "apply-and-fail" => apply(folder, url)?,
        "misjoin" if url.contains("new_line=no") => {
            apply(folder, &url.replace("&text=", "&text=%0A"))?;
        }
        "slow" => apply_later(folder, url, 500)?,
        _ => apply_later(folder, url, 5)?,
    }
    add_line(&folder.join("urls"), url)?;
    let error = match behaviour.as_str() {
        "fail" | "apply-and-fail" => -600,
        "time-out" => -1712,
        _ => return Ok(ExitCode::SUCCESS),
    };
    eprintln!("LSOpenURLsWithRole() failed with error {error} for the URL {url}.");
    Ok(ExitCode::FAILURE)
}

fn next_behaviour(folder: &Path) -> std::io::Result<String> {
    let turn = File::create(folder.join("script.lock"))?;
    turn.lock()?;
    let script = fs::read_to_string(folder.join("script")).unwrap_or_default();
    let (next, rest) = script.split_once('\n').unwrap_or((&script, ""));
    fs::write(folder.join("script"), rest)?;
    Ok(next.to_owned())
}

fn apply_later(folder: &Path, url: &str, delay_ms: u32) -> std::io::Result<()> {
    let mut later = Command::new(std::env::current_exe()?);
    later.arg(folder).arg(url).arg(delay_ms.to_string());
    later.stdout(Stdio::null()).stderr(Stdio::null());
    later.spawn().map(drop)
}

fn apply(folder: &Path, url: &str) -> std::io::Result<()> {
    match request::apply(&folder.join("database.sqlite"), url) {
        Ok(()) => Ok(()),
        Err(error) => add_line(&folder.join("errors"), &error.to_string()),
    }
}

fn add_line(file: &Path, line: &str) -> std::io::Result<()> {
    let mut file = File::options().create(true).append(true).open(file)?;
    file.write_all(format!("{line}\n").as_bytes())
}
