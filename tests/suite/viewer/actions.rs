//! Actions change only what they say, need what the person saw, and are undone exactly.

use rstest::rstest;
use serde_json::{Value, json};

use super::Viewer;
use crate::harness::Sandbox;

impl Viewer {
    fn seen(&self, id: &str) -> Value {
        self.get(&format!("memory?id={id}"))
    }

    fn act(&self, mut action: Value, seen: &[&Value]) -> (u16, Value) {
        let named = seen
            .iter()
            .map(|one| json!({"id": one["id"], "version": one["version"]}));
        action["memories"] = named.collect();
        action["files_version"] = seen
            .first()
            .map_or(Value::Null, |one| one["files_version"].clone());
        self.post("act", action)
    }
}

/// Returns all that is stored, except the history, which an undo adds to, and the number,
/// which a store gives anew to a memory that moves into it.
fn state(sandbox: &Sandbox) -> Value {
    let mut memories = sandbox.json(&["export"])["memories"].take();
    for memory in memories.as_array_mut().unwrap() {
        for name in ["revision", "history", "updated_at", "number"] {
            memory.as_object_mut().unwrap().remove(name);
        }
    }
    let list = memories.as_array_mut().unwrap();
    list.sort_by_key(|memory| memory["id"].to_string());
    memories
}

/// Returns a stale memory with a history, and a pinned, tagged, tied and related one.
fn two_memories(sandbox: &Sandbox, viewer: &Viewer) -> [String; 2] {
    sandbox.file("project/pool.yml", "size: 10\n");
    sandbox.file("project/other.yml", "a: 1\n");
    let first = viewer.write(json!({"content": "draft", "data": "old", "key": "pool"}));
    viewer.write(json!({"id": first, "content": "the pool is 10", "data": "new", "tags": ["db"], "files": ["pool.yml:1"]}));
    let second = viewer.write(
        json!({"content": "pool: 10", "tags": ["x"], "importance": 1, "files": ["other.yml"]}),
    );
    let third = viewer.write(json!({"content": "a neighbour"}));
    viewer.post("relate", json!({"from_id": third, "to_id": second}));
    viewer.post(
        "relate",
        json!({"from_id": first, "to_id": second, "rel": "explains"}),
    );
    sandbox.file("project/pool.yml", "size: 20\n");
    [first, second]
}

#[rstest]
#[case::edit(json!({"action": "edit", "fields": {"content": "20", "key": "", "private": true}, "confirm": true}), 1)]
#[case::pin(json!({"action": "edit", "fields": {"importance": 1}}), 1)]
#[case::move_store(json!({"action": "edit", "fields": {"store": "global", "files": []}}), 1)]
#[case::confirm(json!({"action": "confirm"}), 1)]
#[case::keep(json!({"action": "keep"}), 1)]
#[case::delete(json!({"action": "delete"}), 1)]
#[case::text(json!({"action": "restore_text", "revision": 1}), 1)]
#[case::data(json!({"action": "restore_data", "revision": 1}), 1)]
#[case::merge(json!({"action": "merge"}), 2)]
#[case::relate(json!({"action": "relate"}), 2)]
#[case::unrelate(json!({"action": "unrelate", "rel": "explains"}), 2)]
fn an_action_needs_what_was_seen_and_is_undone_exactly(
    #[case] action: Value,
    #[case] count: usize,
) {
    let sandbox = Sandbox::new();
    let viewer = Viewer::start(&sandbox, &[]);
    let ids = two_memories(&sandbox, &viewer);
    let look = || ids.each_ref().map(|id| viewer.seen(id));
    let old = look();
    viewer.write(json!({"id": ids[count - 1], "kind": "fact"}));
    let before = state(&sandbox);
    let (status, refusal) = viewer.act(action.clone(), &old.each_ref()[..count]);
    assert_eq!(
        (status, state(&sandbox)),
        (409, before.clone()),
        "{refusal}"
    );

    let (status, done) = viewer.act(action, &look().each_ref()[..count]);
    assert_eq!(status, 200, "{done}");
    assert_ne!(state(&sandbox), before);
    let undo = json!({"undo": done["undo"]});
    assert_eq!(viewer.post("undo", undo.clone()).0, 200);
    assert_eq!(state(&sandbox), before);
    assert_eq!(viewer.post("undo", undo).0, 404);
}

#[test]
fn undo_goes_back_several_steps_but_never_over_an_agents_change() {
    let sandbox = Sandbox::new();
    let viewer = Viewer::start(&sandbox, &[]);
    let id = viewer.write(json!({"content": "one"}));
    let edit = |content| {
        let action = json!({"action": "edit", "fields": {"content": content}});
        viewer.act(action, &[&viewer.seen(&id)]).1
    };
    for done in [edit("two"), edit("three")].into_iter().rev() {
        assert_eq!(viewer.post("undo", done).0, 200);
    }
    assert_eq!(viewer.seen(&id)["content"], "one");
    let done = edit("mine");
    viewer.write(json!({"id": id, "content": "the agent's"}));
    assert_eq!(viewer.post("undo", done).0, 409);
    assert_eq!(viewer.seen(&id)["content"], "the agent's");
}

#[test]
fn undoing_an_edit_gives_back_the_key_that_it_took() {
    let sandbox = Sandbox::new();
    let viewer = Viewer::start(&sandbox, &[]);
    let holder = viewer.write(json!({"content": "old", "key": "k"}));
    viewer.post("delete", json!({"id": holder}));
    let id = viewer.write(json!({"content": "new"}));
    let before = state(&sandbox);
    let (_, done) = viewer.act(
        json!({"action": "edit", "fields": {"key": "k"}}),
        &[&viewer.seen(&id)],
    );
    assert_eq!(viewer.seen(&holder)["key"], Value::Null);
    assert_eq!(viewer.post("undo", done).0, 200);
    assert_eq!(state(&sandbox), before);
}

#[test]
fn only_a_memory_in_the_trash_is_erased() {
    let sandbox = Sandbox::new();
    let viewer = Viewer::start(&sandbox, &[]);
    let id = viewer.write(json!({"content": "live"}));
    let erase = || {
        viewer
            .act(json!({"action": "erase"}), &[&viewer.seen(&id)])
            .0
    };
    assert_eq!(erase(), 409);
    viewer.post("delete", json!({"id": id}));
    assert_eq!(erase(), 200);
    assert_eq!(state(&sandbox), json!([]));
}

#[test]
fn a_read_only_viewer_takes_no_action() {
    let sandbox = Sandbox::new();
    let id = sandbox.json(&["write", "kept"])["id"]
        .as_str()
        .unwrap()
        .to_owned();
    sandbox.json(&["delete", &id]);
    let viewer = Viewer::start(&sandbox, &["--read-only"]);
    let before = state(&sandbox);
    for action in ["undelete", "erase"] {
        assert_eq!(
            viewer
                .act(json!({"action": action}), &[&viewer.seen(&id)])
                .0,
            400
        );
    }
    assert_eq!(state(&sandbox), before);
}
