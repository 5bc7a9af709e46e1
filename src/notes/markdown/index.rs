//! The `MEMORY.md` with which Claude Code lists the other files of its memory folder.

use std::sync::LazyLock;

use regex::Regex;

/// Returns whether a file is such a list and says nothing else. `path` has `/` between its parts.
pub fn is_memory_index(path: &str, body: &str) -> bool {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)^\s*(#.*|[-*] +\[.*\]\([^)]+\.md\).*)?$").expect("the pattern is valid")
    });
    let name = path.rsplit('/').next().unwrap_or_default();
    name.eq_ignore_ascii_case("MEMORY.md") && body.lines().all(|line| LINE.is_match(line))
}
