//! engram's committed folder, its relations and its projects.

use std::io::Write;

use flate2::write::GzEncoder;
use serde_json::json;

use super::*;
use crate::harness::{assert_mentions, column};

fn observation(name: &str, content: &str, day: u8) -> Value {
    json!({
        "id": 1, "sync_id": name, "title": name, "content": content, "project": "shop",
        "created_at": "2026-05-01 10:00:00", "updated_at": format!("2026-05-0{day} 10:00:00"),
    })
}

fn relation(from: &str, rel: &str, to: &str) -> Value {
    json!({
        "sync_id": format!("{from}{to}"), "source_id": from, "target_id": to, "relation": rel,
        "judgment_status": "judged",
    })
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_committed_folder_gives_the_newest_state_of_every_machine() {
    let sandbox = Sandbox::new();
    let chunks = [
        json!({"observations": [observation("obs-a", "New text", 3), observation("b", "Other", 1)]}),
        json!({"observations": [observation("obs-a", "Old text", 1), observation("c", "Gone", 1)]}),
        json!({"sessions": null, "observations": null, "mutations": [
            {"entity": "relation", "op": "upsert", "payload": relation("obs-a", "related", "b").to_string()},
            {"entity": "observation", "op": "delete", "entity_key": "c", "payload": "{}"},
        ]}),
    ];
    for (number, chunk) in chunks.iter().enumerate() {
        sandbox.file(
            format!(".engram/chunks/{number}.jsonl.gz"),
            gzip(chunk.to_string().as_bytes()),
        );
    }
    let folder = sandbox.root.join(".engram");
    assert_eq!(
        counts(&import_thoroughly(&sandbox, &folder)),
        [3, 0, 0, 0, 1]
    );
    assert_eq!(get(&sandbox, "obs-a")["content"], "New text");
    assert_eq!(sandbox.json(&["stats"])["deleted"], 1);

    sandbox.file(".engram/manifest.json", r#"{"chunks": [{"id": "lost"}]}"#);
    sandbox.file(".engram/chunks/cut.jsonl.gz", &gzip(b"{}")[..12]);
    let report = import_with(&sandbox, &folder, &[], 1);
    assert_mentions(
        &report["problems"].to_string(),
        &["lost.jsonl.gz", "gzip file is damaged"],
    );
    assert_eq!(report["unchanged"], 3);
}

#[test]
fn what_was_superseded_there_is_retired_here() {
    let sandbox = Sandbox::new();
    let mut observations = [
        observation("old", "Deploy on Fridays", 1),
        observation("new", "Deploy on Mondays", 2),
    ];
    observations[1]["id"] = 2.into();
    let relations = [("new", "old", 1), ("old", "new", 2)].map(|(from, to, day)| {
        let mut relation = relation(from, "supersedes", to);
        relation["created_at"] = format!("2026-05-0{day}").into();
        relation
    });
    let export = json!({"observations": observations, "relations": relations});
    import_thoroughly(&sandbox, &sandbox.file("export.json", export.to_string()));
    assert_eq!(
        column(&sandbox.json(&["search", "deploy"])["results"], "title"),
        ["new"]
    );
}

#[test]
fn several_projects_are_named_and_one_can_be_taken() {
    let sandbox = Sandbox::new();
    let observations = [("app", "Fridays"), ("other", "Mondays"), ("app", "")]
        .map(|(project, content)| json!({"title": "Day", "project": project, "content": content}));
    let path = sandbox.file(
        "export.json",
        json!({"observations": observations}).to_string(),
    );
    let all = import_with(&sandbox, &path, &["--dry-run"], 0);
    assert_mentions(
        &all["warnings"].to_string(),
        &["2 projects", "other (1)", "--scope"],
    );
    assert_eq!(
        counts(&import_with(&sandbox, &path, &["--scope", "app"], 0)),
        [1, 0, 0, 1, 0]
    );

    let wrong = sandbox.run(&["import", "--scope", "ap", path.to_str().unwrap()]);
    assert_mentions(&wrong.stderr, &["nothing in", "app (1)"]);
}
