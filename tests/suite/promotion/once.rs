//! Exactly once: whatever happens on the way, a later run ends with one whole note.

use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rstest::rstest;
use serde_json::{Value, json};

use super::{much_used, promote};
use crate::bear::{Bear, HASTY, PATIENT, with_bear};
use crate::harness::Sandbox;

/// Takes three URLs.
const LONG: usize = 2_500;
/// Takes effect before the opener exits, so that even a hasty run sees it.
const AT_ONCE: &str = "at-once";

struct Scene {
    sandbox: Sandbox,
    bear: Bear,
    id: String,
    whole: String,
}

impl Scene {
    fn new(lines: usize) -> Self {
        let (sandbox, bear) = with_bear();
        let content: String = (0..lines)
            .map(|line| format!("Line {line} of it\n"))
            .collect();
        let id = much_used(&mut sandbox.serve(&[]), json!({"content": content}));
        let planned = promote(&sandbox, &[&id, "--dry-run"], "planned");
        let whole = planned["markdown"].as_str().unwrap().to_owned();
        Self {
            sandbox,
            bear,
            id,
            whole,
        }
    }

    #[track_caller]
    fn run(&mut self, timeout: &str, status: &str) -> Value {
        self.sandbox.set("LARDER_BEAR_TIMEOUT_MS", timeout);
        promote(&self.sandbox, &[&self.id], status)
    }

    /// A run for which every earlier URL is overdue, and whose own URLs all arrive.
    #[track_caller]
    fn run_much_later(&mut self, status: &str) {
        self.sandbox.set("LARDER_BEAR_RESEND_AFTER_S", "0");
        self.bear.script(&[AT_ONCE; 30]);
        self.run(HASTY, status);
    }

    /// The call of the opener with this number, from 0, goes wrong.
    fn upset(&self, call: usize, behaviour: &str) {
        self.bear
            .script(&[vec![AT_ONCE; call], vec![behaviour]].concat());
    }

    fn start(&self) -> Child {
        let mut command = self.sandbox.command(&["promote", &self.id]);
        command.stdout(Stdio::null()).spawn().unwrap()
    }

    fn pending(&self) -> Value {
        let stats = self.sandbox.json(&["stats"]);
        stats["sources"][0]["pending"].clone()
    }

    #[track_caller]
    fn assert_one_whole_note(&self) {
        assert!(self.bear.only_text() == self.whole);
        let memory = self.sandbox.json(&["get", &self.id]);
        let link = memory["promoted_to"]["bear"].as_str().unwrap();
        assert!(link.ends_with(&self.bear.notes()[0]));
        assert_eq!(self.pending(), 0);
    }
}

#[rstest]
fn a_late_url_is_not_sent_again(#[values(0, 1, 2)] call: usize) {
    let mut scene = Scene::new(LONG);
    scene.upset(call, "hold");
    assert_eq!(scene.run(HASTY, "sent")["timeout"], true);
    scene.run(HASTY, "sent");
    assert_eq!(scene.pending(), 1);
    scene.bear.catch_up();
    scene.run(PATIENT, "confirmed");
    scene.assert_one_whole_note();
    assert_eq!(scene.bear.urls().len(), 3);
}

#[rstest]
fn a_dropped_url_is_sent_again_when_it_is_overdue(#[values(0, 1, 2)] call: usize) {
    let mut scene = Scene::new(LONG);
    scene.upset(call, "drop");
    scene.run(HASTY, "sent");
    scene.run_much_later("confirmed");
    scene.assert_one_whole_note();
    assert_eq!(scene.bear.urls().len(), 4);
}

#[rstest]
#[case::short_note(1, 0)]
#[case::start(LONG, 0)]
#[case::middle(LONG, 1)]
#[case::end(LONG, 2)]
fn a_url_that_arrives_after_its_repeat_is_undone(#[case] lines: usize, #[case] call: usize) {
    let mut scene = Scene::new(lines);
    scene.upset(call, "hold");
    scene.run(HASTY, "sent");
    scene.run_much_later("confirmed");
    scene.bear.catch_up();
    scene.run_much_later(if call == 0 { "unchanged" } else { "confirmed" });
    scene.assert_one_whole_note();
}

#[rstest]
fn a_killed_run_is_taken_over_at_once(
    #[values(0, 1, 2)] call: usize,
    #[values("hold", "drop")] behaviour: &str,
) {
    let mut scene = Scene::new(LONG);
    scene.upset(call, behaviour);
    let mut run = scene.start();
    let deadline = Instant::now() + Duration::from_secs(60);
    while scene.bear.urls().len() <= call {
        if Instant::now() > deadline || run.try_wait().unwrap().is_some() {
            let _ = run.kill();
            run.wait().unwrap();
            panic!("the run never sent URL {call}, so there was nothing to interrupt");
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    run.kill().unwrap();
    run.wait().unwrap();
    scene.bear.catch_up();
    scene.run_much_later("confirmed");
    scene.assert_one_whole_note();
}

#[rstest]
fn an_update_in_pieces_is_finished_too(
    #[values(0, 1)] call: usize,
    #[values("hold", "drop")] behaviour: &str,
) {
    let mut scene = Scene::new(1);
    scene.run(PATIENT, "confirmed");
    // Too long for one URL on any system.
    let content: String = ('一'..)
        .take(20_000)
        .flat_map(|letter| [letter; 3])
        .collect();
    let change = json!({"id": scene.id, "content": content});
    scene.sandbox.serve(&[]).call("memory_write", change);
    scene.upset(call, behaviour);
    scene.run(HASTY, "sent");
    scene.run_much_later("confirmed");
    let whole = scene.bear.only_text();
    assert!(whole.contains(&content));
    scene.bear.catch_up();
    let is_doubled = behaviour == "hold";
    scene.run_much_later(if is_doubled { "confirmed" } else { "unchanged" });
    assert!(scene.bear.only_text() == whole);
}

#[test]
fn processes_at_once_make_one_note() {
    let scene = Scene::new(LONG);
    scene.bear.script(&["slow"]);
    for mut run in [(); 4].map(|()| scene.start()) {
        assert!(run.wait().unwrap().success());
    }
    scene.assert_one_whole_note();
    assert_eq!(scene.bear.urls().len(), 3);
}

#[test]
fn nothing_is_sent_again_while_bear_cannot_be_read() {
    let mut scene = Scene::new(1);
    scene.upset(0, "drop");
    scene.run(HASTY, "sent");
    std::fs::write(scene.bear.path(), "damaged ".repeat(100)).unwrap();
    scene.run_much_later("sent");
    assert_eq!(scene.bear.urls().len(), 1);
}

#[test]
fn a_url_that_never_left_goes_again_at_once() {
    let mut scene = Scene::new(1);
    scene.bear.script(&["fail"; 3]);
    scene.run(HASTY, "failed");
    scene.run(PATIENT, "confirmed");
    scene.assert_one_whole_note();
}

#[test]
fn a_memory_that_changes_while_its_note_is_on_the_way_ends_as_one_current_note() {
    let mut scene = Scene::new(1);
    scene.upset(0, "hold");
    scene.run(HASTY, "sent");
    let change = json!({"id": scene.id, "content": "Newer"});
    scene.sandbox.serve(&[]).call("memory_write", change);
    scene.bear.catch_up();
    scene.run(PATIENT, "confirmed");
    assert!(scene.bear.only_text().starts_with("# Newer\n\nNewer\n"));
}

#[rstest]
fn a_note_that_its_owner_edits_before_it_is_seen_is_left_alone(#[values(1, LONG)] lines: usize) {
    let mut scene = Scene::new(lines);
    scene.upset(0, "hold");
    scene.run(HASTY, "sent");
    scene.bear.catch_up();
    let edited = scene
        .bear
        .only_text()
        .replace("it\n\nLine", "it\n\nMine\nLine");
    scene.bear.edit(&scene.bear.notes()[0], &edited);
    scene.run_much_later("conflict");
    assert_eq!(scene.bear.only_text(), edited);
}

#[rstest]
fn pieces_that_bear_joins_wrongly_are_said_so_and_never_confirmed(#[values(1, 2)] call: usize) {
    let mut scene = Scene::new(LONG);
    scene.upset(call, "misjoin");
    for _ in 0..2 {
        let result = scene.run(PATIENT, "conflict");
        let cause = result["error"].as_str().unwrap();
        assert!(cause.contains("did not join"), "{cause}");
    }
    assert_eq!(scene.bear.urls().len(), call + 1);
}
