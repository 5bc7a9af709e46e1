//! Keeping secrets off the disk, on every way in.

use super::Larder;
use crate::model::{Citation, Fields};
use crate::text::secrets;

impl Larder {
    /// Replaces the secrets in every field by a marker, and gives a warning for each field.
    pub fn redact(&self, fields: &mut Fields) -> Vec<String> {
        fields
            .texts_mut()
            .into_iter()
            .filter_map(|(field, text)| self.redact_text(field, text))
            .collect()
    }

    /// Replaces the secrets in cited lines by a marker, and gives a warning for each citation.
    pub fn redact_cites(&self, cites: &mut [Citation]) -> Vec<String> {
        let texts = cites.iter_mut().filter_map(|cite| cite.text.as_mut());
        texts
            .filter_map(|text| self.redact_text("cited lines", text))
            .collect()
    }

    /// Replaces the secrets in one text by a marker, and gives a warning if there were any.
    pub fn redact_text(&self, field: &str, text: &mut String) -> Option<String> {
        if !self.settings.redact_secrets {
            return None;
        }
        let redacted = secrets::redact(text)?;
        *text = redacted.text;
        Some(format!(
            "a secret in {field} was redacted before saving ({}). Say where it is kept instead; \
             LARDER_REDACT_SECRETS=off turns this off",
            redacted.kinds.join(", ")
        ))
    }
}
