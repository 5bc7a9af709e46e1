//! Reads numbers, booleans and lists that may be spelt as text, as clients and files often do.

use serde_json::Value;

/// Returns a string as it is, and a number or a boolean as it prints.
pub fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}

/// Reads a finite number.
pub fn number(value: &Value) -> Option<f64> {
    let spelt = || value.as_str()?.trim().parse().ok();
    let number = value.as_f64().or_else(spelt);
    number.filter(|number| number.is_finite())
}

/// Reads a number without a fraction. One past the range of `i64` becomes its nearest end.
pub fn integer(value: &Value) -> Option<i64> {
    let whole = || number(value).filter(|number| number.fract() == 0.0);
    value.as_i64().or_else(|| Some(whole()? as i64))
}

/// Reads a boolean, or any spelling that [`switch`] knows.
pub fn boolean(value: &Value) -> Option<bool> {
    switch(&text(value)?)
}

/// Reads `on`, `true`, `yes` and `1`, or their opposites, in any letter case.
pub fn switch(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "on" | "true" | "yes" | "1" => Some(true),
        "off" | "false" | "no" | "0" => Some(false),
        _ => None,
    }
}

/// Reads a list, a list in JSON text, or text with commas. Any other value is a list of one.
/// Nulls are left out.
pub fn list(value: Value) -> Vec<Value> {
    let mut items = match value {
        Value::Array(items) => items,
        Value::String(text) => serde_json::from_str(&text).unwrap_or_else(|_| {
            let items = text.split(',').map(str::trim);
            let items = items.filter(|item| !item.is_empty());
            items.map(Value::from).collect()
        }),
        single => vec![single],
    };
    items.retain(|item| !item.is_null());
    items
}
