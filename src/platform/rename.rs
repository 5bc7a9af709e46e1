//! Renaming over a file that another program may have open.

use std::path::Path;
use std::time::Duration;
use std::{fs, io, thread};

/// Windows' "access denied", "sharing violation" and "lock violation".
const HELD_OPEN: [i32; 3] = [5, 32, 33];
/// The pauses double from a millisecond, and so add up to two seconds.
const RETRIES: u32 = 11;

/// Renames a file, replacing any at `to`. Windows refuses that while a virus scanner, an indexer
/// or a client holds either file, which is mostly for a moment, so there it is tried again.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let retries = if cfg!(windows) { RETRIES } else { 0 };
    retry_while_held(retries, || fs::rename(from, to))
}

fn retry_while_held(retries: u32, mut attempt: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    let is_held = |error: &io::Error| HELD_OPEN.map(Some).contains(&error.raw_os_error());
    for retry in 0..retries {
        match attempt() {
            Err(error) if is_held(&error) => thread::sleep(Duration::from_millis(1 << retry)),
            result => return result,
        }
    }
    attempt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[rstest::rstest]
    #[case::released_in_time(&[32, 5], true, 3)]
    #[case::never_released(&[32; 9], false, 4)]
    #[case::another_cause(&[2], false, 1)]
    fn only_a_held_file_is_tried_again(
        #[case] errors: &[i32],
        #[case] succeeds: bool,
        #[case] attempts: usize,
    ) {
        let mut made = 0;
        let result = retry_while_held(3, || {
            made += 1;
            let error = errors.get(made - 1);
            error.map_or(Ok(()), |code| Err(io::Error::from_raw_os_error(*code)))
        });
        assert_eq!((result.is_ok(), made), (succeeds, attempts));
    }
}
