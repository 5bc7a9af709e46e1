//! A tool: a name, a flat schema, and the `Larder` method behind it.

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{arguments, schema};
use crate::app::Larder;
use crate::error::{Error, Result};
use crate::progress::Progress;

pub type Object = Map<String, Value>;

/// What a call does, for clients' annotations and for `--read-only`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Changes something, and again on every call.
    Adds,
    /// Changes something, and a repeat changes nothing more.
    Sets,
    /// May remove or overwrite something.
    Destroys,
}

type Handler = Box<dyn Fn(&Larder, Value, &dyn Progress) -> Result<Value> + Send + Sync>;

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub effect: Effect,
    pub schema: Object,
    aliases: Vec<(&'static str, &'static str)>,
    text_field: Option<&'static str>,
    handler: Handler,
}

pub struct Reply {
    pub texts: Vec<String>,
    pub structured: Value,
}

impl Tool {
    /// Makes a tool whose schema comes from `Request`, described by the doc comments of its fields.
    /// A `null` argument reaches serde as it is for a field of type `Option<Option<_>>`
    /// marked `#[schemars(extend("x-nullable" = true))]`, and counts as omitted for any other.
    pub fn new<Request: DeserializeOwned + JsonSchema + 'static, Answer: Serialize + 'static>(
        name: &'static str,
        description: &'static str,
        effect: Effect,
        run: fn(&Larder, Request) -> Result<Answer>,
    ) -> Self {
        Self::with_progress(name, description, effect, move |larder, request, _| {
            run(larder, request)
        })
    }

    /// Makes a tool that reports progress and can be cancelled.
    pub fn with_progress<Request: DeserializeOwned + JsonSchema, Answer: Serialize>(
        name: &'static str,
        description: &'static str,
        effect: Effect,
        run: impl Fn(&Larder, Request, &dyn Progress) -> Result<Answer> + Send + Sync + 'static,
    ) -> Self {
        let handler = move |larder: &Larder, arguments, progress: &dyn Progress| {
            let request = serde_json::from_value(arguments)
                .map_err(|error| Error::Invalid(format!("bad arguments for {name}: {error}")))?;
            serde_json::to_value(run(larder, request, progress)?)
                .map_err(|error| Error::Failed(format!("cannot encode the result: {error}")))
        };
        Self {
            name,
            description,
            effect,
            schema: schema::flat_schema::<Request>(),
            aliases: vec![("ns", "scope")],
            text_field: None,
            handler: Box::new(handler),
        }
    }

    /// Accepts `alias` for the argument `name`, without listing it.
    pub fn alias(mut self, alias: &'static str, name: &'static str) -> Self {
        self.aliases.push((alias, name));
        self
    }

    /// Sends this field of the result as the text, in place of the JSON.
    pub fn text_from(mut self, field: &'static str) -> Self {
        self.text_field = Some(field);
        self
    }

    /// Checks the arguments, runs the tool, and renders its result.
    pub fn call(&self, larder: &Larder, given: Object, progress: &dyn Progress) -> Result<Reply> {
        let arguments = arguments::conform(given, &self.schema, &self.aliases)?;
        let structured = (self.handler)(larder, Value::Object(arguments), progress)?;
        let Some(text) = self.text_field.and_then(|field| structured[field].as_str()) else {
            return Ok(Reply {
                texts: vec![structured.to_string()],
                structured,
            });
        };
        // Some clients show only the text, which would leave the warnings out.
        let warnings = structured["warnings"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        let warnings = warnings.map(|warning| format!("Warning: {warning}"));
        Ok(Reply {
            texts: std::iter::once(text.to_owned()).chain(warnings).collect(),
            structured,
        })
    }
}
