//! What is promoted, and what its note says.

use std::time::{Duration, Instant};

use rstest::rstest;
use serde_json::json;

use super::{much_used, promote};
use crate::bear::with_bear;
use crate::harness::column;

#[test]
fn the_note_has_the_content_the_data_the_links_and_the_ending() {
    let (sandbox, bear) = with_bear();
    let mut client = sandbox.serve(&[]);
    let tags = ["postgres", "house style"];
    let pool = json!({"title": "Pool", "content": "Size 20.", "data": "a ``` b", "tags": tags});
    let pool = much_used(&mut client, pool);
    let other = much_used(
        &mut client,
        json!({"title": "CI/CD [old]", "content": "Other"}),
    );
    let unpromoted = client.write_memory(json!({"content": "Little used"}));
    for to in [&other, &unpromoted] {
        client.call("memory_relate", json!({"from_id": pool, "to_id": to}));
    }

    let result = promote(&sandbox, &["--auto"], "confirmed");
    let note = result["note_id"].as_str().unwrap();
    let memory = client.call("memory_get", json!({"id": pool}));
    let day = &memory["created_at"].as_str().unwrap()[..10];
    let expected = format!(
        "# Pool\n\nSize 20.\n\n````\na ``` b\n````\n\nRelated: [[CI\\/CD \\[old\\]]]\n\n\
         ---\n**Metadata**\n- Created: {day}\n- Last Used: {day}\n- Use Count: 5\n\
         - STM ID: {pool}\n- Promoted: {day}\n\n#larder #postgres #house style#\n"
    );
    assert_eq!(bear.text(note), expected);
    assert!(bear.text(&bear.notes()[1]).contains("Related: [[Pool]]"));
    let link = format!("bear://x-callback-url/open-note?id={note}");
    assert_eq!(memory["promoted_to"], json!({"bear": link}));
    assert_eq!(memory["revision"], 1);

    client.call("memory_touch", json!({"id": pool}));
    let again = client.call(
        "promote_memory",
        json!({"auto_detect": true, "force": true}),
    );
    assert_eq!(column(&again["results"], "status"), ["unchanged"; 2]);
    assert_eq!(bear.urls().len(), 2);
}

#[test]
fn a_hash_in_a_memory_is_no_tag() {
    let (mut sandbox, bear) = with_bear();
    sandbox.set("LARDER_BEAR_TAG_PREFIX", "#ai/memory");
    let content = "#include <x>\n## Heading\n    #fff\n`a #b`, C# and a#b\n```c\n#define OPEN";
    let memory = json!({"content": content, "tags": ["c#", "c++"]});
    let id = sandbox.serve(&[]).write_memory(memory);
    promote(&sandbox, &[&id, "--force"], "confirmed");
    assert_eq!(bear.tags(), ["ai", "ai/memory", "c++", "c-sharp"]);
    let body = "# \\#include <x>\n\n\\#include <x>\n## Heading\n    \\#fff\n`a #b`, C# and a#b\n\
                ```c\n#define OPEN\n```\n\n---\n";
    assert!(bear.only_text().starts_with(body), "{}", bear.only_text());
}

#[rstest]
#[case::cut("x".repeat(60), "x".repeat(50))]
#[case::whole_characters("x".repeat(48) + "👩‍👩‍👧 end", "x".repeat(48))]
#[case::first_line("\n## Heading\nbody".into(), "Heading".into())]
fn a_memory_without_a_title_lends_its_start(#[case] content: String, #[case] title: String) {
    let (sandbox, _bear) = with_bear();
    let id = sandbox.serve(&[]).write_memory(json!({"content": content}));
    let result = promote(&sandbox, &[&id, "--force", "--dry-run"], "planned");
    assert_eq!(result["title"], title);
}

#[test]
fn a_title_that_is_taken_gains_the_start_of_the_id() {
    let (sandbox, bear) = with_bear();
    bear.add("# TAKEN\nthe owner's");
    let mut client = sandbox.serve(&[]);
    let ids = [("Taken", "a"), ("Twin", "b"), ("Twin", "c")].map(|(title, content)| {
        much_used(&mut client, json!({"title": title, "content": content}))
    });
    let suffixed = |title, id: &str| format!("{title} [{}]", &id[..8]);
    let titles = [
        suffixed("Taken", &ids[0]),
        "Twin".into(),
        suffixed("Twin", &ids[2]),
    ];
    for dry_run in [true, false, false] {
        let reply = client.call(
            "promote_memory",
            json!({"auto_detect": true, "dry_run": dry_run}),
        );
        assert_eq!(column(&reply["results"], "title"), titles);
    }
    assert_eq!(bear.urls().len(), 3);
}

#[test]
fn candidates_follow_the_thresholds_and_a_dry_run_writes_nothing() {
    let (mut sandbox, bear) = with_bear();
    let long_ago = "2020-01-01T00:00:00Z";
    sandbox.seed([
        json!({"content": "busy", "use_count": 5}),
        json!({"content": "almost", "use_count": 4}),
        json!({"content": "forgotten", "use_count": 50, "created_at": long_ago, "last_used_at": long_ago}),
        json!({"content": "pinned", "use_count": 2, "importance": 1, "created_at": long_ago}),
        json!({"content": "pinned and unused", "use_count": 1, "importance": 1}),
    ]);

    let results = &sandbox.json(&["promote", "--auto", "--dry-run"])["results"];
    assert_eq!(column(results, "title"), ["busy", "pinned"]);
    assert_eq!(column(results, "status"), ["planned"; 2]);
    assert!(column(results, "markdown")[0].starts_with("# busy\n"));
    assert!(column(results, "reason")[1].contains("importance 1"));
    let almost = sandbox.json(&["search", "almost"])["results"][0]["id"].clone();
    let refused = promote(&sandbox, &[almost.as_str().unwrap()], "failed");
    assert!(refused["error"].as_str().unwrap().contains("force"));

    sandbox.set("LARDER_PROMOTE_MIN_USES", "4");
    let results = &sandbox.json(&["promote", "--auto", "--dry-run"])["results"];
    assert_eq!(column(results, "title"), ["busy", "almost", "pinned"]);
    assert_eq!(bear.urls(), [""; 0]);
}

#[test]
fn a_changed_memory_updates_its_note_until_the_owner_edits_it() {
    let (sandbox, bear) = with_bear();
    let mut client = sandbox.serve(&[]);
    let id = client.write_memory(json!({"content": "First"}));
    promote(&sandbox, &[&id, "--force"], "confirmed");
    for content in ["Second".to_owned(), "語 ".repeat(60_000), "Third".into()] {
        client.call("memory_write", json!({"id": id, "content": content}));
        promote(&sandbox, &[&id], "confirmed");
        assert!(
            bear.only_text()
                .contains(&format!("\n\n{content}\n\n---\n"))
        );
    }

    let edited = bear
        .only_text()
        .replace("Third\n\n---", "Third, and mine\n\n---");
    bear.edit(&bear.notes()[0], &edited);
    promote(&sandbox, &[&id], "unchanged");
    client.call("memory_write", json!({"id": id, "content": "Fourth"}));
    promote(&sandbox, &[&id, "--force"], "conflict");
    assert_eq!(bear.only_text(), edited);
}

#[rstest]
#[case("ZTRASHED")]
#[case("ZPERMANENTLYDELETED")]
fn a_note_that_its_owner_removed_comes_back_only_by_force(#[case] flag: &str) {
    let (sandbox, bear) = with_bear();
    let id = much_used(&mut sandbox.serve(&[]), json!({"content": "Fact"}));
    let first = promote(&sandbox, &[&id], "confirmed");
    bear.flag(first["note_id"].as_str().unwrap(), flag);
    promote(&sandbox, &[&id], "conflict");
    promote(&sandbox, &["--auto"], "conflict");
    assert_eq!(bear.urls().len(), 1);
    let second = promote(&sandbox, &[&id, "--force"], "confirmed");
    assert_ne!(second["note_id"], first["note_id"]);
    promote(&sandbox, &[&id, "--force"], "unchanged");
}

#[test]
fn a_store_made_from_an_export_finds_its_notes() {
    let (mut sandbox, bear) = with_bear();
    let id = much_used(&mut sandbox.serve(&[]), json!({"content": "Fact"}));
    let file = sandbox.file("export.json", sandbox.json(&["export"]).to_string());
    promote(&sandbox, &[&id], "confirmed");
    let other_store = sandbox.root.join("other.db");
    sandbox.set("LARDER_DB", other_store);
    sandbox.json(&["import", file.to_str().unwrap()]);
    promote(&sandbox, &[&id], "unchanged");
    assert!(sandbox.json(&["get", &id])["promoted_to"]["bear"].is_string());
    assert_eq!(bear.urls().len(), 1);
}

#[test]
fn a_hard_delete_clears_the_outbox() {
    let (sandbox, _bear) = with_bear();
    let id = sandbox
        .serve(&[])
        .write_memory(json!({"content": "xyzzyplugh"}));
    promote(&sandbox, &[&id, "--force"], "confirmed");
    sandbox.json(&["delete", &id, "--hard"]);
    for file in std::fs::read_dir(sandbox.project.join(".larder")).unwrap() {
        let bytes = std::fs::read(file.unwrap().path()).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains("xyzzyplugh"));
    }
}

#[test]
fn with_auto_promote_the_server_promotes_by_itself() {
    let (sandbox, bear) = with_bear();
    much_used(&mut sandbox.serve(&[]), json!({"content": "Fact"}));
    sandbox.file("home/.config/larder/config.toml", "auto_promote = true");
    let _server = sandbox.serve(&[]);
    let deadline = Instant::now() + Duration::from_secs(60);
    while bear.notes().is_empty() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(50));
    }
    assert!(bear.only_text().starts_with("# Fact\n"));
}
