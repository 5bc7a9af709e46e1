//! Keeping secrets off the disk, on every way in.

use super::Larder;
use crate::model::Fields;
use crate::text::secrets;

impl Larder {
    /// Replaces the secrets in every field by a marker, and gives a warning for each field.
    pub fn redact(&self, fields: &mut Fields) -> Vec<String> {
        let mut texts = vec![
            ("content", &mut fields.content),
            ("scope", &mut fields.scope),
            ("kind", &mut fields.kind),
        ];
        texts.extend(fields.title.as_mut().map(|text| ("title", text)));
        texts.extend(fields.key.as_mut().map(|text| ("key", text)));
        texts.extend(fields.data.as_mut().map(|text| ("data", text)));
        texts.extend(fields.tags.iter_mut().map(|text| ("tags", text)));
        texts
            .into_iter()
            .filter_map(|(field, text)| self.redact_text(field, text))
            .collect()
    }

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
