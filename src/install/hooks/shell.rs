//! A hook's command line, as text for the shell that a client runs it in.

use crate::platform::Platform;

/// Quotes a line for this platform's shell: `sh`, or on Windows PowerShell.
pub fn native(line: &[String]) -> String {
    match Platform::CURRENT {
        Platform::Windows => powershell(line),
        Platform::Linux | Platform::MacOs => posix(line),
    }
}

pub fn posix(line: &[String]) -> String {
    // Only a NUL cannot be quoted, and no argument or variable can hold one.
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter
        .join(line.iter().map(String::as_str))
        .unwrap_or_default()
}

pub fn powershell(line: &[String]) -> String {
    if is_plain(line) {
        return line.join(" ");
    }
    let quote = |word: &String| {
        if is_plain_word(word) {
            return word.clone();
        }
        // PowerShell ends a string at a typographic quote too.
        let doubled = "'‘’‚‛".chars().fold(word.clone(), |word, mark| {
            word.replace(mark, &format!("{mark}{mark}"))
        });
        format!("'{doubled}'")
    };
    format!("& {}", Vec::from_iter(line.iter().map(quote)).join(" "))
}

/// Returns whether every shell reads the line alike, with no quotes.
pub fn is_plain(line: &[String]) -> bool {
    line.iter().all(|word| is_plain_word(word))
}

fn is_plain_word(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powershell_takes_a_path_as_text() {
        let line = [r"C:\Users\O'Neil’s $home\larder.exe", "hook", "tool"].map(String::from);
        assert_eq!(
            powershell(&line),
            r"& 'C:\Users\O''Neil’’s $home\larder.exe' hook tool"
        );
        assert_eq!(
            powershell(&["larder", "hook"].map(String::from)),
            "larder hook"
        );
    }
}
