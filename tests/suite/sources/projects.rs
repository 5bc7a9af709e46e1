//! The `projects` source.

use std::fs;

use serde_json::{Value, json};

use super::{cache_holds, ids, search, with_sources};
use crate::harness::{Sandbox, assert_fields, assert_mentions, column};

fn in_project(sandbox: &Sandbox, folder: &str, args: &[&str]) -> Value {
    let root = sandbox.root.join(folder);
    fs::create_dir_all(&root).unwrap();
    sandbox.json(&[&["--project", root.to_str().unwrap()], args].concat())
}

fn write_in(sandbox: &Sandbox, folder: &str, content: &str) -> String {
    let written = in_project(sandbox, folder, &["write", content]);
    written["id"].as_str().unwrap().to_owned()
}

#[test]
fn other_projects_show_only_while_it_is_on() {
    let mut sandbox = with_sources("none");
    let shop = write_in(&sandbox, "a/shop", "walrus one");
    let namesake = write_in(&sandbox, "b/shop", "walrus two");
    let own = write_in(&sandbox, "project", "walrus three");
    let (shop, namesake) = (
        format!("project:shop/{shop}"),
        format!("project:shop-2/{namesake}"),
    );
    assert_eq!(
        column(&sandbox.json(&["search", "walrus"])["results"], "id"),
        [own.as_str()]
    );
    assert_mentions(&sandbox.run(&["get", &shop]).stderr, &["LARDER_SOURCES"]);
    assert_mentions(
        &sandbox.run(&["doctor"]).stdout,
        &["2 other projects", "--sources projects"],
    );

    sandbox.set("LARDER_SOURCES", "projects");
    let store = sandbox.root.join("a/shop/.larder/memory.db");
    let before = fs::read(&store).unwrap();
    let mut client = sandbox.serve(&[]);
    assert_eq!(ids(&mut client, "walrus").len(), 3);
    assert_eq!(ids(&mut client, "walrus two")[0], namesake);
    assert_fields(
        &search(&mut client, "walrus one")["results"][0],
        json!({"id": shop, "source": "projects", "project": "shop"}),
    );
    assert_eq!(
        client.call("memory_get", json!({"id": shop}))["content"],
        "walrus one"
    );
    client.refusal("memory_delete", json!({"id": shop}));
    assert_eq!(client.search_ids("walrus"), [own]);
    assert_eq!(fs::read(&store).unwrap(), before);
}

#[test]
fn a_client_without_a_project_finds_them_all_and_follows_their_changes() {
    let sandbox = with_sources("projects");
    let id = write_in(&sandbox, "shop", "xyzzyplugh");
    let mut command = sandbox.command(&[]);
    command.current_dir(&sandbox.home);
    let mut client = crate::harness::Client::connect(command);
    assert_eq!(
        ids(&mut client, "xyzzyplugh"),
        [format!("project:shop/{id}")]
    );
    write_in(&sandbox, "blog", "puffin");
    assert_eq!(ids(&mut client, "puffin").len(), 1);

    in_project(&sandbox, "shop", &["delete", &id, "--hard"]);
    assert!(!cache_holds(&sandbox, "xyzzyplugh"));
    assert_eq!(ids(&mut client, "xyzzyplugh"), [""; 0]);
    fs::remove_dir_all(sandbox.root.join("blog")).unwrap();
    let reply = search(&mut client, "puffin");
    assert_fields(&reply, json!({"results": [], "warnings": null}));
}

#[test]
fn a_damaged_store_is_named_and_the_others_are_searched() {
    let sandbox = with_sources("projects");
    write_in(&sandbox, "shop", "walrus");
    write_in(&sandbox, "blog", "walrus too");
    let damaged = sandbox.file("blog/.larder/memory.db", "no database ".repeat(100));
    let reply = search(&mut sandbox.serve(&[]), "walrus");
    assert_eq!(column(&reply["results"], "project"), ["shop"]);
    assert_mentions(&reply["warnings"].to_string(), &["blog"]);
    assert_eq!(
        fs::read_to_string(damaged).unwrap(),
        "no database ".repeat(100)
    );
}

#[test]
fn a_store_that_git_tracks_is_not_passed_off_as_the_users() {
    let mut sandbox = with_sources("projects");
    write_in(&sandbox, "shop", "walrus");
    let hits = |sandbox: &Sandbox| {
        in_project(sandbox, "project", &["search", "walrus"])["results"].clone()
    };
    assert_eq!(column(&hits(&sandbox), "project"), ["shop"]);
    sandbox.project = sandbox.root.join("shop");
    sandbox.git(&["init"]);
    sandbox.git(&["add", "--force", ".larder/memory.db"]);
    assert_eq!(hits(&sandbox), json!([]));
}
