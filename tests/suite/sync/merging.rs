//! Changes made on both sides.

use std::fs;

use serde_json::json;

use super::{Machine, text};

#[test]
fn changes_to_different_lines_and_fields_merge() {
    let (mut first, mut second, [id]) = Machine::pair(["one\ntwo\nthree"]);
    first.write(json!({"id": id, "content": "ONE\ntwo\nthree", "tags": ["a"], "kind": "fact"}));
    second.write(
        json!({"id": id, "content": "one\ntwo\nthree\nfour", "tags": ["b"], "importance": 1}),
    );
    assert_eq!(first.send_to(&second)["conflicts"], json!([]));
    second.send_to(&first);
    for memory in [first.get(&id), second.get(&id)] {
        assert_eq!(
            json!([
                memory["content"],
                memory["tags"],
                memory["kind"],
                memory["importance"]
            ]),
            json!(["ONE\ntwo\nthree\nfour", ["a", "b"], "fact", 1.0])
        );
    }
}

#[test]
fn changes_to_one_line_keep_both_texts_live() {
    let (mut first, mut second, [id]) = Machine::pair(["Port 8080"]);
    first.write(json!({"id": id, "content": "Port 1111", "key": "port"}));
    second.write(json!({"id": id, "content": "Port 2222", "key": "port"}));
    let conflict = &first.send_to(&second)["conflicts"][0];
    assert_eq!(conflict["id"], id);
    let ours = second.get(&text(&conflict["other_id"]));
    assert_eq!(ours["content"], "Port 2222");
    assert!(ours["relations"].to_string().contains("conflicts_with"));
    second.assert_settled();
    second.send_to(&first);
    assert_eq!(first.contents(), ["Port 1111", "Port 2222"]);
    assert_eq!(first.get("general/port")["id"], id);
}

#[test]
fn a_conflict_is_told_in_words() {
    let (mut machine, _, [id]) = Machine::pair(["Port 8080"]);
    machine.write(json!({"id": id, "content": "Port 1111"}));
    machine.edit_file("Port 8080", "Port 2222");
    let finished = machine.sandbox.run(&["sync"]);
    assert_eq!(finished.code, 0);
    assert!(
        finished.stdout.contains("Conflict in general_port-8080_"),
        "{finished:?}"
    );
}

#[test]
fn an_edit_wins_over_a_deletion_whichever_syncs_first() {
    let (mut first, mut second, [a, b, _]) = Machine::pair(["a", "b", "c"]);
    first.delete(&a);
    second.write(json!({"id": a, "content": "a, edited"}));
    first.write(json!({"id": b, "content": "b, edited"}));
    second.delete(&b);
    assert_eq!(
        first.send_to(&second)["conflicts"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    second.send_to(&first);
    for machine in [first, second] {
        assert_eq!(machine.contents(), ["a, edited", "b, edited", "c"]);
    }
}

#[test]
fn an_old_file_does_not_revive_a_deleted_memory() {
    let (mut machine, _, [id, _]) = Machine::pair(["Port 8080", "Deploys need a tag"]);
    let old_branch = machine.files();
    machine.write(json!({"id": id, "content": "Port 9090"}));
    machine.sync();
    machine.delete(&id);
    assert_eq!(machine.sync()["sent"]["deleted"], 1);
    machine.check_out(&old_branch);
    machine.sync();
    assert_eq!(machine.contents(), ["Deploys need a tag"]);
    assert_eq!(machine.files().len(), 1);
}

#[test]
fn deleting_and_restoring_travel_even_for_the_last_memory() {
    let (mut first, mut second, [id]) = Machine::pair(["Port 8080"]);
    first.delete(&id);
    assert_eq!(first.send_to(&second)["received"]["deleted"], 1);
    second.assert_settled();
    second.agent.call("memory_restore", json!({"id": id}));
    second.send_to(&first);
    assert_eq!(first.contents(), ["Port 8080"]);
    assert_eq!(first.files().len(), 1);
}

/// Each gets the other's new files, as after both have pulled.
fn exchange(first: &Machine, second: &Machine) {
    first.sync();
    second.sync();
    let both = first.files().into_iter().chain(second.files()).collect();
    for machine in [first, second] {
        machine.check_out(&both);
        machine.sync();
    }
    assert_eq!(first.files(), second.files());
}

#[test]
fn a_fact_that_two_people_wrote_is_one_memory() {
    let (mut first, mut second) = (Machine::new(), Machine::new());
    first.write(json!({"content": "Port 8080", "tags": ["a"]}));
    second.write(json!({"content": "Port 8080", "tags": ["b"]}));
    exchange(&first, &second);
    assert_eq!(second.contents(), ["Port 8080"]);
    assert_eq!(second.live()[0]["tags"], json!(["a", "b"]));
}

#[test]
fn two_texts_under_one_key_both_stay() {
    let (mut first, mut second) = (Machine::new(), Machine::new());
    let older = first.write(json!({"content": "Port 1111", "key": "port"}));
    second.write(json!({"content": "Port 2222", "key": "port"}));
    exchange(&first, &second);
    assert_eq!(second.contents(), ["Port 1111", "Port 2222"]);
    assert_eq!(second.get("general/port")["id"], older);
}

#[test]
fn keys_can_be_swapped_and_taken_over_from_a_deleted_memory() {
    let mut machine = Machine::new();
    let [a, b, c] = ["a", "b", "c"]
        .map(|key| machine.write(json!({"content": format!("Text {key}"), "key": key})));
    machine.sync();
    machine.edit_file("key: a", "key: moved");
    machine.edit_file("key: b", "key: a");
    machine.edit_file("key: moved", "key: b");
    fs::remove_file(machine.file_with(&c)).unwrap();
    machine.put("new.md", "---\nkey: c\n---\nText d");
    assert_eq!(machine.sync()["conflicts"], json!([]));
    assert_eq!(
        [&machine.get(&a)["key"], &machine.get(&b)["key"]],
        ["b", "a"]
    );
    assert_eq!(machine.get("general/c")["content"], "Text d");
    machine.assert_settled();
}

#[test]
fn syncs_and_writes_at_once_lose_and_double_nothing() {
    let (Machine { mut agent, sandbox }, _, [id]) = Machine::pair(["Edit 0"]);
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| (0..6).for_each(|_| drop(sandbox.run(&["sync"]))));
        }
        for number in 1..=30 {
            agent.call("memory_write", json!({"content": format!("Fact {number}")}));
            agent.call(
                "memory_write",
                json!({"id": id, "content": format!("Edit {number}")}),
            );
        }
    });
    let mut machine = Machine { agent, sandbox };
    machine.sync();
    assert_eq!((machine.live().len(), machine.files().len()), (31, 31));
    assert_eq!(machine.get(&id)["content"], "Edit 30");
    machine.assert_settled();
}
