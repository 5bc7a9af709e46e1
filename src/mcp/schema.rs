//! Schemas that every client accepts: no `$ref`, `$schema`, `format` or union.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::tool::Object;

/// Marks an argument whose explicit `null` means something. Never sent to clients.
pub const NULLABLE: &str = "x-nullable";

/// Derives a tool's schema from its request type.
pub fn flat_schema<Request: JsonSchema>() -> Object {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let root = settings.into_generator().into_root_schema_for::<Request>();
    let mut schema = flatten(root.as_value());
    schema.shift_remove("description");
    schema.insert("type".into(), json!("object"));
    schema.entry("properties").or_insert(json!({}));
    schema
}

/// Returns the schema as clients see it.
pub fn published(schema: &Object) -> Object {
    let mut schema = schema.clone();
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        for property in properties.values_mut().filter_map(Value::as_object_mut) {
            property.shift_remove(NULLABLE);
        }
    }
    schema
}

fn flatten(schema: &Value) -> Object {
    let mut flat = Object::new();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let kept = match (keyword.as_str(), value) {
            ("anyOf" | "oneOf" | "allOf", Value::Array(choices)) => {
                merge_choices(choices, &mut flat);
                continue;
            }
            ("type", Value::Array(types)) => types
                .iter()
                .find(|name| *name != "null")
                .cloned()
                .unwrap_or_default(),
            ("enum", Value::Array(names)) => names
                .iter()
                .filter(|name| !name.is_null())
                .cloned()
                .collect(),
            ("const", name) => {
                flat.insert("enum".into(), json!([name]));
                continue;
            }
            ("properties", Value::Object(properties)) => {
                let flat_property =
                    |(name, property): (&String, _)| (name.clone(), flatten(property).into());
                Value::Object(properties.iter().map(flat_property).collect())
            }
            ("items", _) => flatten(value).into(),
            ("description", Value::String(text)) => text.replace('\n', " ").into(),
            ("type" | "required" | NULLABLE, _) => value.clone(),
            _ => continue,
        };
        flat.insert(keyword.clone(), kept);
    }
    flat
}

/// An optional value becomes the value, and a choice of constants becomes one `enum`.
fn merge_choices(choices: &[Value], flat: &mut Object) {
    for choice in choices.iter().filter(|choice| choice["type"] != "null") {
        for (keyword, value) in flatten(choice) {
            match (flat.get_mut(&keyword), value) {
                (Some(Value::Array(names)), Value::Array(more)) => names.extend(more),
                (None, value) if keyword != "description" => drop(flat.insert(keyword, value)),
                _ => {}
            }
        }
    }
}
