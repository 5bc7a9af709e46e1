//! Promotion to Bear and to Obsidian.

mod notes;
mod once;
mod vault;

use serde_json::{Value, json};

use crate::harness::{Client, Sandbox};

/// Writes a memory that is a candidate.
fn much_used(client: &mut Client, fields: Value) -> String {
    let id = client.write_memory(fields);
    for _ in 0..5 {
        client.call("memory_touch", json!({"id": id}));
    }
    id
}

/// The first result of `larder promote`, in a process of its own.
#[track_caller]
pub fn promote(sandbox: &Sandbox, args: &[&str], status: &str) -> Value {
    let run = sandbox.run(&[&["--json", "promote"], args].concat());
    let reply: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
    let result = reply["results"][0].clone();
    assert_eq!(result["status"], status, "{reply}");
    let success = ["confirmed", "unchanged"].contains(&status);
    assert_eq!(result["success"], success);
    assert_eq!(run.code == 0, success || status == "planned");
    result
}
