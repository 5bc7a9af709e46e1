//! A note that was promoted from a memory which is no longer current.

use rstest::rstest;
use serde_json::json;

use super::{search, with_vault};
use crate::harness::{assert_fields, assert_mentions};

#[rstest]
fn it_is_marked_in_a_search_and_left_out_of_a_block(
    #[values("deleted", "erased", "superseded")] how: &str,
) {
    let sandbox = with_vault();
    let mut client = sandbox.serve(&[]);
    let id = client.write_memory("The zeppelin exporter batches 500 rows.");
    client.call("promote_memory", json!({"memory_id": id, "force": true}));
    let in_vault = json!({"query": "zeppelin", "sources": ["obsidian"]});
    assert_eq!(
        client.call("search_unified", in_vault)["results"][0].get("outdated"),
        None
    );
    let asked = json!({"query": "zeppelin exporter batches rows", "include_notes": true});
    assert_eq!(client.call("memory_context", asked.clone())["count"], 1);

    let mark = if how == "superseded" {
        let newer = client.write_memory(json!({"content": "It streams now.", "supersedes": id}));
        json!({"superseded_by": newer, "deleted": null})
    } else {
        client.call("memory_delete", json!({"id": id, "hard": how == "erased"}));
        json!({"superseded_by": null, "deleted": true})
    };
    let hit = search(&mut client, "zeppelin")["results"][0].clone();
    let whole = client.call("memory_get", json!({"id": hit["id"]}));
    for note in [&hit, &whole] {
        assert_fields(note, mark.clone());
        assert_mentions(note["outdated"].as_str().unwrap(), &["its memory"]);
    }
    assert_mentions(&sandbox.run(&["search", "zeppelin"]).stdout, &["outdated"]);
    assert_eq!(client.call("memory_context", asked)["count"], 0);
}
