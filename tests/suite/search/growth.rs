//! Stores with more matches than a search reads at first.

use std::collections::BTreeSet;

use serde_json::json;

use super::ranking::titles;
use crate::harness::{Sandbox, column};

#[test]
fn an_old_memory_with_most_of_the_words_is_found_however_common_they_are() {
    let sandbox = Sandbox::new();
    let common = ["deploy", "billing", "server", "timeout"];
    let old = json!({"title": "old", "content": common.join(" ")});
    let newer =
        (0..1100).flat_map(|n| common.map(|word| json!({"content": format!("{word} n{n}")})));
    let rare = (0..120).map(|n| json!({"content": format!("heron n{n}")}));
    sandbox.seed([old].into_iter().chain(newer).chain(rare));
    for query in [
        "deploy billing",
        "deploy billing heron",
        "deploy billing server timeout heron",
        "heron deploy otter billing marten server timeout",
    ] {
        assert!(titles(&sandbox, query).contains(&"old".into()), "{query}");
    }
}

#[test]
fn an_old_memory_is_told_from_others_that_may_have_most_of_the_words() {
    let sandbox = Sandbox::new();
    let old =
        json!({"title": "old", "content": format!("heron otter deploy {}", "pad ".repeat(99))});
    let many = |words: &'static str, count: usize| {
        (0..count).map(move |n| json!({"content": format!("{words} n{n}")}))
    };
    let newer = many("heron otter", 70).chain(many("heron", 150));
    let common = many("deploy", 3100).chain(many("billing", 3100));
    sandbox.seed([old].into_iter().chain(newer).chain(common));
    for query in ["heron otter deploy billing", "otter deploy billing"] {
        assert!(titles(&sandbox, query).contains(&"old".into()), "{query}");
    }
}

#[test]
fn deep_pages_and_broad_filters_lose_nothing() {
    let sandbox = Sandbox::new();
    let memory = |n: usize| {
        let tags = if n.is_multiple_of(2) {
            ["even"]
        } else {
            ["odd"]
        };
        json!({"content": format!("Cache n{n}"), "tags": tags, "importance": n as f64 / 4000.0})
    };
    sandbox.seed((0..3300).map(memory));
    let mut server = sandbox.serve(&[]);
    let mut seen = BTreeSet::new();
    for offset in [0, 1100, 2200] {
        let page = json!({"query": "cache", "limit": 1100, "offset": offset});
        seen.extend(server.search_ids(page));
    }
    assert_eq!(seen.len(), 3300);

    let even = json!({"query": "cache", "tags": ["even"], "limit": 5000});
    assert_eq!(server.search_ids(even).len(), 1650);
    let listed = server.call("memory_list", json!({"tags": ["even"], "limit": 2}));
    assert_eq!(
        column(&listed["results"], "title"),
        ["Cache n3298", "Cache n3296"]
    );
}
