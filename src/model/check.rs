use serde::Serialize;

/// One finding of `larder doctor`.
#[derive(Debug, Clone, Serialize)]
pub struct Check {
    pub name: String,
    pub status: Health,
    pub detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    Warn,
    Fail,
}

impl Check {
    pub fn ok(name: impl Into<String>, detail: impl ToString) -> Self {
        Self::new(name, Health::Ok, detail)
    }

    pub fn warn(name: impl Into<String>, detail: impl ToString) -> Self {
        Self::new(name, Health::Warn, detail)
    }

    pub fn fail(name: impl Into<String>, detail: impl ToString) -> Self {
        Self::new(name, Health::Fail, detail)
    }

    pub fn with_fix(mut self, fix: impl Into<String>) -> Self {
        self.fix = Some(fix.into());
        self
    }

    fn new(name: impl Into<String>, status: Health, detail: impl ToString) -> Self {
        Self {
            name: name.into(),
            status,
            detail: detail.to_string(),
            fix: None,
        }
    }
}
