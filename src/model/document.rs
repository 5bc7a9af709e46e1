use super::Timestamp;

/// A note or card from another program, as the search sees it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Document {
    /// Its id within its source, without the `source:` prefix.
    pub id: String,
    pub title: String,
    pub text: String,
    pub tags: Vec<String>,
    /// The link that opens it in the program that owns it.
    pub url: String,
    pub updated_at: Option<Timestamp>,
    /// The memory that it was promoted from, so that the two are one hit.
    pub memory_id: Option<String>,
    /// A value that changes whenever anything above does.
    pub fingerprint: String,
}
