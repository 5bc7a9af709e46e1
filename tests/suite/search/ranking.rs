//! The order of hits, filters and pages.

use std::collections::BTreeSet;

use rstest::rstest;
use serde_json::{Value, json};

use super::{EVERYDAY, among, with_fts};
use crate::harness::{Sandbox, column, days_ago};

pub(super) fn titles(sandbox: &Sandbox, query: &str) -> Vec<String> {
    column(&sandbox.json(&["search", query])["results"], "title")
}

#[rstest]
fn a_title_tag_or_key_ranks_above_the_body(
    #[values("title", "tags", "key")] field: &str,
    #[values("on", "off")] fts: &str,
) {
    let sandbox = with_fts(fts);
    let (mut server, _) = among(&sandbox, "Unrelated", &EVERYDAY);
    let named = server.write_memory(
        json!({"title": "Hosts", "content": "Runs the nightly jobs", field: "heron"}),
    );
    let in_body = server.write_memory(json!({"title": "Hosts", "content": "Runs the heron jobs"}));
    assert_eq!(server.search_ids("heron"), [named, in_body]);
}

#[rstest]
fn a_hit_only_in_data_ranks_below_every_other(#[values("on", "off")] fts: &str) {
    let sandbox = with_fts(fts);
    let mut server = sandbox.serve(&[]);
    let weak = server.write_memory(format!("{} heron", "many other words ".repeat(200)));
    let in_data = server.write_memory(
        json!({"content": "A trace", "data": "heron segfault heron segfault", "importance": 1}),
    );
    assert_eq!(server.search_ids("heron segfault"), [weak, in_data]);
}

#[rstest]
fn more_and_rarer_words_rank_higher(#[values("on", "off")] fts: &str) {
    let sandbox = with_fts(fts);
    let texts = [
        "Cache heron",
        "Other heron",
        "Cache one",
        "Cache two",
        "Cache three",
        "Cache four",
    ];
    sandbox.seed(texts.map(|text| json!({"content": text})));
    assert_eq!(
        titles(&sandbox, "heron cache")[..2],
        ["Cache heron", "Other heron"]
    );
}

#[rstest]
#[case::tiny_global("global", "project")]
#[case::tiny_project("project", "global")]
fn both_stores_are_ranked_on_one_scale(#[case] tiny: &str, #[case] big: &str) {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let mut write =
        |store: &str, text: &str| server.write_memory(json!({"content": text, "store": store}));
    (0..60).for_each(|n| drop(write(big, &format!("Filler number {n}"))));
    let best = write(tiny, "Postgres pool size");
    let good =
        ["The postgres pool is shared", "Each postgres pool is small"].map(|text| write(big, text));
    let weak = write(
        tiny,
        "On Fridays the whole team goes to the swimming pool after lunch",
    );

    let found = server.search_ids("postgres pool size");
    assert_eq!((found.len(), &found[0], &found[3]), (4, &best, &weak));
    assert!(good.iter().all(|id| found[1..3].contains(id)));
}

#[test]
fn strength_breaks_ties_and_never_hides_the_better_match() {
    let sandbox = Sandbox::new();
    sandbox.seed([
        json!({"content": "Rotate the signing certificate", "created_at": days_ago(730), "importance": 0}),
        json!({"content": "Frame the swimming certificate", "use_count": 5000, "importance": 1}),
        json!({"content": "Heron alpha", "created_at": days_ago(1)}),
        json!({"content": "Heron bravo", "created_at": days_ago(9), "use_count": 20}),
        json!({"content": "Heron delta", "created_at": days_ago(200)}),
    ]);
    assert_eq!(
        titles(&sandbox, "signing certificate")[0],
        "Rotate the signing certificate"
    );
    assert_eq!(
        titles(&sandbox, "heron"),
        ["Heron bravo", "Heron alpha", "Heron delta"]
    );
}

/// One store for all of them, since it must be larger than any list of candidates.
#[test]
fn an_old_memory_is_found_among_thousands_that_share_its_words() {
    let mut sandbox = Sandbox::new();
    let old = |mut memory: Value| {
        memory["created_at"] = json!(days_ago(700));
        memory
    };
    let weak = "Many words that only in passing name the cache";
    let wanted = [
        json!({"title": "scope", "content": weak, "scope": "rare/inner"}),
        json!({"title": "tags", "content": weak, "tags": ["red", "green"]}),
        json!({"title": "one tag", "content": weak, "tags": ["red", "greenish"]}),
        json!({"title": "kind", "content": weak, "kind": "decision"}),
        json!({"title": "exact", "content": format!("{weak} in entry/cache")}),
        json!({"title": "rare", "content": format!("{weak} of heron")}),
    ];
    let crowd = (0..2500).map(|n| json!({"content": format!("Cache entry {n}")}));
    sandbox.seed(wanted.map(old).into_iter().chain(crowd));

    for fts in ["on", "off"] {
        let mut server = sandbox.set("LARDER_FTS", fts).serve(&[]);
        for (arguments, title, alone) in [
            (json!({"query": "cache", "scope": "rare"}), "scope", true),
            (
                json!({"query": "cache", "tags": ["#Red", "green"]}),
                "tags",
                true,
            ),
            (json!({"query": "cache", "kind": "decision"}), "kind", true),
            (json!({"query": "entry/cache"}), "exact", false),
            (json!({"query": "cache entry heron"}), "rare", false),
        ] {
            let found = column(&server.call("memory_search", arguments)["results"], "title");
            assert_eq!(
                (found.first().map(String::as_str), found.len() == 1),
                (Some(title), alone),
                "with FTS {fts}"
            );
        }
    }
}

#[rstest]
fn pages_are_stable_and_reach_every_hit(#[values("on", "off")] fts: &str) {
    let sandbox = with_fts(fts);
    let memory = |n: usize| json!({"content": format!("Cache {}entry {n}", "big ".repeat(n % 5))});
    sandbox.seed((0..430).map(memory));
    let mut server = sandbox.serve(&[]);
    server.write_memory(json!({"content": "Cache of the user", "store": "global"}));

    let (mut seen, mut scores) = (Vec::new(), Vec::new());
    for offset in (0..431).step_by(50) {
        let page = server.call(
            "memory_search",
            json!({"query": "cache", "limit": 50, "offset": offset}),
        );
        assert_eq!(page["has_more"], offset < 400, "at {offset}");
        seen.extend(column(&page["results"], "id"));
        scores.extend(
            page["results"]
                .as_array()
                .unwrap()
                .iter()
                .map(|hit| hit["score"].as_f64().unwrap()),
        );
    }
    assert_eq!((seen.len(), BTreeSet::from_iter(&seen).len()), (431, 431));
    assert!(scores.is_sorted_by(|a, b| a >= b));
    assert_eq!(server.search_ids("cache"), seen[..10]);
    assert_eq!(
        server.search_ids(json!({"query": "cache", "limit": 7, "offset": 45})),
        seen[45..52]
    );
}
