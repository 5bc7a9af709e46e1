//! A tool: a name, a flat schema, and the `Larder` method behind it.

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::blanks::Zero;
use super::{arguments, blanks, schema};
use crate::app::Larder;
use crate::error::{Error, Result};
use crate::progress::Progress;

pub type Object = Map<String, Value>;

/// What a call does, for clients' annotations and for `--read-only`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Changes nothing but counts of uses.
    Reads,
    /// Changes what later calls read, and may unpack files. A read-only server has it too.
    Loads,
    /// Adds something, and again on every call.
    Adds,
    /// Adds something, and a repeat changes nothing more.
    Sets,
    /// Changes something in a way that another call undoes, and a repeat changes nothing more.
    Revises,
    /// May remove or overwrite something, and a repeat changes nothing more.
    Replaces,
    /// May remove or overwrite something, and again on every call.
    Destroys,
}

impl Effect {
    /// Says whether it edits memories, notes or settings, which `--read-only` forbids.
    pub fn is_edit(self) -> bool {
        !matches!(self, Self::Reads | Self::Loads)
    }

    /// Says whether something may be lost for good.
    pub fn is_destructive(self) -> bool {
        matches!(self, Self::Replaces | Self::Destroys)
    }
}

type Handler = Box<dyn Fn(&Larder, Value, &dyn Progress) -> Result<Value> + Send + Sync>;

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub effect: Effect,
    pub schema: Object,
    /// Whether the counts that hooks have left must be in the store before it runs.
    pub waits_for_counts: bool,
    aliases: Vec<(&'static str, &'static str)>,
    text_field: Option<&'static str>,
    blanks_clear_fields: bool,
    zero: Zero,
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
            waits_for_counts: true,
            aliases: vec![("ns", "scope")],
            text_field: None,
            blanks_clear_fields: false,
            zero: Zero::Blank,
            handler: Box::new(handler),
        }
    }

    /// Describes these arguments, and no others. For a tool that is listed in every conversation,
    /// the doc comments would cost too much.
    pub fn hints(mut self, hints: &[(&str, &str)]) -> Self {
        let properties = self
            .schema
            .get_mut("properties")
            .and_then(Value::as_object_mut);
        for (name, property) in properties.into_iter().flatten() {
            if let Value::Object(property) = property {
                property.shift_remove("description");
                let hint = hints.iter().find(|hint| hint.0 == name);
                property.extend(hint.map(|hint| ("description".into(), hint.1.into())));
            }
        }
        self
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

    /// Spares a search the write that takes in the hooks' counts. It shows none, they only settle
    /// its near-ties, and upkeep takes them in within a second.
    pub fn shows_no_counts(mut self) -> Self {
        self.waits_for_counts = false;
        self
    }

    /// Takes `limit: 0` and its like at their word.
    pub fn zero_is_a_number(mut self) -> Self {
        self.zero = Zero::Number;
        self
    }

    /// Marks a write in which a blank clears a field, to guard it from clients that send blanks
    /// for all that they omit.
    pub fn blanks_clear_fields(mut self) -> Self {
        self.blanks_clear_fields = true;
        self
    }

    /// Checks the arguments, runs the tool, and renders its result.
    pub fn call(
        &self,
        larder: &Larder,
        mut given: Object,
        progress: &dyn Progress,
    ) -> Result<Reply> {
        blanks::remove_zero_weights(&mut given);
        let ignored = self
            .blanks_clear_fields
            .then(|| blanks::remove_from_write(&mut given));
        let arguments = arguments::conform(given, &self.schema, &self.aliases, self.zero)?;
        let mut structured = (self.handler)(larder, Value::Object(arguments), progress)?;
        // A new memory has nothing that a blank could have cleared.
        if let Some(warning) = ignored.flatten().filter(|_| structured["created"] == false) {
            match structured["warnings"].as_array_mut() {
                Some(warnings) => warnings.push(warning.into()),
                None => structured["warnings"] = vec![warning].into(),
            }
        }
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
