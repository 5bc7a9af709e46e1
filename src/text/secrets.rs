pub struct Redacted {
    pub text: String,
    /// What was found, in words for a warning, such as "GitHub token".
    pub kinds: Vec<&'static str>,
}

/// `None` when the text holds no secret.
pub fn redact(_text: &str) -> Option<Redacted> {
    None
}
