//! Some clients cannot leave an argument out, and send `""`, `[]`, `0` or `false` instead.
//! Taken at its word, such a call would wipe a memory's fields or ask for nothing.

use serde_json::Value;

use super::tool::Object;
use crate::scalar;

/// Whole-number arguments for which 0 is never what the caller wants.
const NEVER_ZERO: [&str; 5] = ["limit", "if_revision", "revision", "max_chars", "maxLength"];

/// Arguments of a write that cannot be empty. A blank `scope` or `kind` resets that one field,
/// but nobody means to blank two of these along with something else.
const NEVER_EMPTY: [&str; 4] = ["scope", "kind", "store", "if_revision"];

/// What a tool takes a 0 for, in an argument such as `limit`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Zero {
    Blank,
    /// The tool stands in for another program's, which takes it at its word.
    Number,
}

impl Zero {
    /// Says whether `value` is a 0 that stands for leaving the argument out.
    pub fn is_omitted(self, name: &str, value: &Value, property: &Value) -> bool {
        let may_be = self == Self::Blank && property["type"] == "integer";
        may_be && NEVER_ZERO.contains(&name) && is_zero(value)
    }
}

/// Removes the weights of a search that gives every source none.
pub fn remove_zero_weights(arguments: &mut Object) {
    let is_weight = |name: &str| name.ends_with("_weight");
    let is_blank = |name| arguments.get(name).is_some_and(is_zero);
    let mut weights = arguments.iter().filter(|(name, _)| is_weight(name));
    // Only a call that names the two main weights can be one that fills in all its arguments.
    if is_blank("stm_weight") && is_blank("ltm_weight") && weights.all(|(_, value)| is_zero(value))
    {
        arguments.retain(|name, _| !is_weight(name));
    }
}

/// Removes every blank from a write that fills its omitted arguments with them, and returns a
/// warning that names them. A write that clears fields on purpose is left as it is.
pub fn remove_from_write(arguments: &mut Object) -> Option<String> {
    let is_blank = |name: &str, value: &Value| match value {
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Bool(flag) => !flag,
        _ => name != "content" && is_zero(value),
    };
    let blanks = arguments
        .iter()
        .filter(|(name, value)| is_blank(name, value));
    let blanks: Vec<String> = blanks.map(|(name, _)| name.clone()).collect();
    let signs = blanks
        .iter()
        .filter(|name| NEVER_EMPTY.contains(&name.as_str()) || *name == "ns");
    if signs.count() < 2 || blanks.len() < 3 {
        return None;
    }
    arguments.retain(|name, _| !blanks.contains(name));
    Some(format!(
        "these arguments were blank, so they were taken as omitted and nothing was cleared: {}. \
         To clear a field, send it as the only blank",
        blanks.join(", ")
    ))
}

fn is_zero(value: &Value) -> bool {
    scalar::number(value) == Some(0.0)
}
