//! The tools of the `memory` toolset, as the contract words them.

mod usage;
mod writing;

use rstest::rstest;
use serde_json::{Value, json};

use crate::harness::{Sandbox, assert_fields, assert_mentions, column, days_ago};

#[test]
fn a_fact_saved_in_one_conversation_is_found_in_the_next() {
    let sandbox = Sandbox::new();
    let mut first = sandbox.serve(&[]);
    let id =
        first.write_memory(json!({"content": "The pool holds 20 connections", "tags": ["db"]}));
    first.close();

    let found = sandbox
        .serve(&[])
        .call("memory_search", json!({"query": "pool"}));
    assert_fields(
        &found,
        json!({"query": "pool", "mode": "fts", "has_more": false}),
    );
    let hit = &found["results"][0];
    assert_fields(
        hit,
        json!({"id": id, "store": "project", "scope": "general", "kind": "note"}),
    );
    assert_fields(
        hit,
        json!({"title": "The pool holds 20 connections", "tags": ["db"]}),
    );
    assert_eq!(hit["importance"], 0.5);
    assert!(hit["score"].as_f64().unwrap() > 0.0);
    assert!(
        hit["excerpt"].is_string() && hit["updated_at"].is_string(),
        "{hit}"
    );
}

#[test]
fn data_and_history_come_only_on_request() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let id = server.write_memory(json!({"content": "First", "data": "a trace"}));
    server.write_memory(json!({"id": id, "content": "Second"}));

    let plain = server.call("memory_get", json!({"id": id}));
    assert_fields(
        &plain,
        json!({"content": "Second", "data": null, "history": null}),
    );
    let whole = server.get_memory(&id);
    assert_eq!(whole["data"], "a trace");
    assert_fields(
        &whole["history"][0],
        json!({"revision": 1, "content": "First"}),
    );
    for field in ["created_at", "updated_at", "last_used_at"] {
        let text = whole[field].as_str().unwrap();
        let parsed =
            time::OffsetDateTime::parse(text, &time::format_description::well_known::Rfc3339);
        assert!(parsed.is_ok() && text.ends_with('Z'), "{field}: {text}");
    }
}

#[test]
fn a_prefix_a_path_or_an_old_id_names_a_memory() {
    let sandbox = Sandbox::new();
    let memory = json!({"id": "mem_0123456789ab", "content": "Roll back", "scope": "shop/ops", "key": "deploy/undo"});
    sandbox.seed([memory]);
    let mut server = sandbox.serve(&[]);
    let id = server.list_ids(json!({})).remove(0);

    for name in [
        &id[..8],
        &id[..13],
        &id.to_uppercase(),
        "shop/ops/deploy/undo",
        "mem_0123456789ab",
    ] {
        assert_eq!(server.get_memory(name)["id"], id, "{name}");
    }
    for name in [&id[..7], "%%%%%%%%", "________", "********"] {
        assert_mentions(&server.refusal("memory_get", json!({"id": name})), &[name]);
    }
}

#[test]
fn a_name_that_fits_two_memories_lists_both() {
    let sandbox = Sandbox::new();
    let ids = [
        "aaaaaaaa-1111-4111-8111-111111111111",
        "aaaaaaaa-2222-4222-8222-222222222222",
    ];
    sandbox.seed([
        json!({"id": ids[0], "content": "One", "scope": "a", "key": "b/c"}),
        json!({"id": ids[1], "content": "Two", "scope": "a/b", "key": "c"}),
    ]);
    let mut server = sandbox.serve(&[]);
    for name in ["aaaaaaaa", "a/b/c"] {
        assert_mentions(&server.refusal("memory_delete", json!({"id": name})), &ids);
    }
    assert_eq!(server.list_ids(json!({})).len(), 2);
}

#[rstest]
fn an_unknown_id_is_named_in_the_error(
    #[values(
        "memory_get",
        "memory_write",
        "memory_delete",
        "memory_restore",
        "memory_touch"
    )]
    tool: &str,
) {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    server.write_memory("Something else");
    let id = "0badc0de-0000-4000-8000-000000000000";
    let refusal = server.refusal(tool, json!({"id": id}));
    assert!(
        refusal.starts_with("Error: ") && refusal.contains(id),
        "{refusal}"
    );
}

#[test]
fn a_list_is_sorted_by_importance_recency_or_strength() {
    let sandbox = Sandbox::new();
    sandbox.seed([
        json!({"content": "important", "importance": 0.9, "created_at": days_ago(300)}),
        json!({"content": "newest", "created_at": days_ago(1)}),
        json!({"content": "used", "created_at": days_ago(90), "use_count": 50, "last_used_at": days_ago(2)}),
        json!({"content": "trivial", "importance": 0.1, "created_at": days_ago(5)}),
    ]);
    let mut server = sandbox.serve(&[]);
    let mut titles = |arguments| column(&server.call("memory_list", arguments)["results"], "title");
    assert_eq!(
        titles(json!({})),
        ["important", "newest", "used", "trivial"]
    );
    assert_eq!(
        titles(json!({"sort": "recent"})),
        ["newest", "trivial", "used", "important"]
    );
    assert_eq!(
        titles(json!({"sort": "strength"})),
        ["used", "newest", "trivial", "important"]
    );
}

#[rstest]
#[case::list("memory_list", "results")]
#[case::export("memory_export", "memories")]
fn pages_cover_every_memory_once(#[case] tool: &str, #[case] field: &str) {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let mut written: Vec<_> = (0..21)
        .map(|n| server.write_memory(format!("Fact {n}")))
        .collect();
    let mut seen = Vec::new();
    for offset in [0, 7, 14] {
        let page = server.call(tool, json!({"limit": 7, "offset": offset}));
        assert_eq!(page["has_more"], offset < 14);
        seen.extend(column(&page[field], "id"));
    }
    written.sort();
    seen.sort();
    assert_eq!(seen, written);
    assert_eq!(server.list_ids(json!({})).len(), 20);
}

/// mcp-kb-sqlite lets `my_app` match `myXapp`, through an unescaped LIKE.
#[rstest]
#[case::whole_parts("billing", &["billing", "billing/db"])]
#[case::closing_slash("billing/", &["billing", "billing/db"])]
#[case::inner("billing/db", &["billing/db"])]
#[case::half_a_part("bill", &[])]
#[case::underscore("my_app", &["my_app/x"])]
#[case::percent("%", &[])]
#[case::star("*", &[])]
fn a_scope_filter_covers_whole_parts(#[case] filter: &str, #[case] expected: &[&str]) {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    for scope in [
        "billing",
        "billing/db",
        "billing2",
        "billing-old",
        "my_app/x",
        "myXapp/x",
    ] {
        server.write_memory(json!({"content": "An invoice", "scope": scope}));
    }
    for (tool, field, arguments) in [
        ("memory_list", "results", json!({"scope": filter})),
        ("memory_export", "memories", json!({"scope": filter})),
        (
            "memory_search",
            "results",
            json!({"ns": filter, "query": "invoice"}),
        ),
    ] {
        let mut scopes = column(&server.call(tool, arguments)[field], "scope");
        scopes.sort();
        assert_eq!(scopes, expected, "{tool}");
    }
}

#[test]
fn a_deleted_memory_is_out_of_sight_until_it_is_restored() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let id = server.write_memory("The staging host is called heron");

    let deleted = server.call("memory_delete", json!({"id": &id[..8]}));
    assert_fields(&deleted, json!({"id": id, "deleted": true, "hard": false}));
    assert!(server.search_ids("heron").is_empty() && server.list_ids(json!({})).is_empty());
    assert_eq!(server.call("memory_context", json!({}))["count"], 0);
    assert_eq!(server.list_ids(json!({"deleted": true})), [&*id]);

    let restored = server.call("memory_restore", json!({"id": id}));
    assert_eq!(restored["content"], "The staging host is called heron");
    assert_eq!(server.search_ids("heron"), [&*id]);

    let erased = server.call("memory_delete", json!({"id": id, "hard": true}));
    assert_fields(&erased, json!({"id": id, "deleted": true, "hard": true}));
    server.refusal("memory_restore", json!({"id": id}));
}

#[test]
fn restoring_a_revision_keeps_the_text_that_it_replaces() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let id = server.write_memory("Deploy with capistrano");
    server.write_memory(json!({"id": id, "content": "Deploy with kamal"}));

    let restored = server.call("memory_restore", json!({"id": id, "revision": 1}));
    assert_fields(
        &restored,
        json!({"content": "Deploy with capistrano", "revision": 3}),
    );
    let history = column(&server.get_memory(&id)["history"], "content");
    assert!(
        history.contains(&"Deploy with kamal".to_owned()),
        "{history:?}"
    );
    assert_eq!(server.search_ids("capistrano"), [&*id]);
    assert!(server.search_ids("kamal").is_empty());
    let refusal = server.refusal("memory_restore", json!({"id": id, "revision": 9}));
    assert_mentions(&refusal, &["revision", "9"]);
}

#[test]
fn relations_are_typed_and_seen_from_both_ends() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let (outage, pool) = (server.write_memory("Outage"), server.write_memory("Pool"));
    let kinds = |memory: &Value| {
        let mut kinds = column(&memory["relations"], "rel");
        kinds.sort();
        kinds
    };
    let plain = json!({"from_id": outage, "to_id": pool});
    server.call("memory_relate", plain.clone());
    assert_eq!(kinds(&server.call("memory_relate", plain)), ["related"]);
    let mut typed = json!({"from_id": outage, "to_id": pool, "rel": "caused_by"});
    assert_eq!(
        kinds(&server.call("memory_relate", typed.clone())),
        ["caused_by", "related"]
    );
    assert_mentions(
        &server.get_memory(&pool)["relations"].to_string(),
        &[&outage, "caused_by"],
    );

    typed["remove"] = json!(true);
    assert_eq!(kinds(&server.call("memory_relate", typed)), ["related"]);
    server.refusal("memory_relate", json!({"from_id": pool, "to_id": pool}));
    server.refusal(
        "memory_relate",
        json!({"from_id": pool, "to_id": "no/such"}),
    );
    server.call("memory_delete", json!({"id": pool, "hard": true}));
    assert_eq!(server.get_memory(&outage)["relations"], json!([]));
}

#[test]
fn stats_count_scopes_and_tags_of_live_memories() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    server.write_memory(json!({"content": "One", "scope": "shop", "tags": ["db", "ops"]}));
    server.write_memory(json!({"content": "Two", "scope": "shop", "tags": ["db"]}));
    let gone = server.write_memory(json!({"content": "Three", "scope": "old", "tags": ["db"]}));
    server.call("memory_delete", json!({"id": gone}));

    let stats = server.call("memory_stats", json!({}));
    assert_fields(
        &stats,
        json!({"db_path": sandbox.store(), "fts5": true, "total": 2, "deleted": 1}),
    );
    assert_eq!(
        stats["top_tags"],
        json!([{"tag": "db", "count": 2}, {"tag": "ops", "count": 1}])
    );
    assert_eq!(column(&stats["scopes"], "scope"), ["shop"]);
    assert_eq!(stats["scopes"][0]["count"], 2);
    assert!(stats["scopes"][0]["updated_at"].is_string());
    assert!(stats["schema_version"].as_u64().unwrap() >= 1);
    assert!(
        !stats["stores"].is_null() && !stats["sources"].is_null(),
        "{stats}"
    );
}

/// anthropics/claude-code#24597, basicmachines-co/basic-memory#246.
#[rstest]
fn arguments_may_arrive_as_strings_or_null(#[values("a, b", r#"["a","b"]"#)] tags: &str) {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let arguments = json!({"content": "Text", "tags": tags, "importance": "0.75", "ns": "shop", "id": null, "title": null});
    let written = server.call("memory_write", arguments);
    assert_fields(
        &written,
        json!({"tags": ["a", "b"], "importance": 0.75, "scope": "shop"}),
    );
    let search =
        json!({"query": "text", "limit": "5", "literal": "true", "tags": tags, "store": null});
    assert_eq!(server.search_ids(search).len(), 1);
}

#[rstest]
#[case::unknown("memory_search", json!({"query": "x", "top_k": 3}), &["top_k", "limit", "query"])]
#[case::no_query("memory_search", json!({}), &["query"])]
#[case::no_content("memory_write", json!({"title": "Only a title"}), &["content"])]
#[case::blank_content("memory_write", json!({"content": " \n"}), &["content"])]
#[case::importance("memory_write", json!({"content": "x", "importance": 5}), &["importance", "0 to 1"])]
#[case::store("memory_write", json!({"content": "x", "store": "cloud"}), &["store", "global"])]
#[case::not_a_number("memory_list", json!({"limit": "many"}), &["limit", "number"])]
#[case::negative_limit("memory_list", json!({"limit": -1}), &["limit"])]
#[case::negative_offset("memory_search", json!({"query": "x", "offset": -1}), &["offset"])]
#[case::sort("memory_list", json!({"sort": "best"}), &["sort", "recent"])]
fn a_bad_argument_is_named(#[case] tool: &str, #[case] arguments: Value, #[case] words: &[&str]) {
    let sandbox = Sandbox::new();
    let refusal = sandbox.serve(&[]).refusal(tool, arguments);
    assert!(refusal.starts_with("Error: "), "{refusal}");
    assert_mentions(&refusal, words);
    assert!(!sandbox.store().exists(), "a refused call made a store");
}
