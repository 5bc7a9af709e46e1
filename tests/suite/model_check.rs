//! Seeded random operations, against a model of the store that is too simple to be wrong.

use std::collections::BTreeSet;

use fastrand::Rng;
use rstest::rstest;
use serde_json::{Value, json};

use crate::harness::{Client, Sandbox, assert_fields, column};

// Few enough that repeats and clashes are common, and too unalike to pass for each other's typos.
const WORDS: [&str; 5] = ["heron", "walrus", "quokka", "zebra", "lynx"];
const SCOPES: [&str; 3] = ["a", "a/b", "ab"];
const TAGS: [&str; 3] = ["red", "green", "blue"];

#[derive(Clone, PartialEq)]
struct Text {
    content: String,
    tags: BTreeSet<String>,
}

struct Memory {
    id: String,
    scope: &'static str,
    key: Option<&'static str>,
    /// Oldest first, so the last is the current one.
    revisions: Vec<Text>,
    deleted: bool,
    leads_to: BTreeSet<String>,
}

impl Memory {
    fn text(&self) -> &Text {
        self.revisions.last().unwrap()
    }

    fn change(&mut self, text: Text) {
        if text != *self.text() {
            self.revisions.push(text);
        }
    }
}

struct Run {
    sandbox: Sandbox,
    server: Client,
    random: Rng,
    memories: Vec<Memory>,
}

impl Run {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn text(&mut self) -> Text {
        Text {
            content: format!("{} {}", self.pick(&WORDS), self.pick(&WORDS)),
            tags: (0..self.random.usize(..3))
                .map(|_| self.pick(&TAGS).to_owned())
                .collect(),
        }
    }

    fn step(&mut self) {
        let live: Vec<_> = (0..self.memories.len())
            .filter(|n| !self.memories[*n].deleted)
            .collect();
        if live.len() < 2 {
            return self.write();
        }
        let (one, other) = (self.pick(&live), self.pick(&live));
        let any = self.random.usize(..self.memories.len());
        match self.random.u8(..20) {
            0..7 => self.write(),
            7..11 => self.update(one),
            11..13 => self.relate(one, other),
            13..15 => self.delete(one),
            15..17 => self.restore(any),
            17 => self.roll_back(one),
            18 => self.erase(any),
            _ => {
                let fts = self.pick(&["on", "on", "off"]);
                self.server = self.sandbox.set("LARDER_FTS", fts).serve(&[]);
            }
        }
    }

    fn write(&mut self) {
        let (text, scope) = (self.text(), self.pick(&SCOPES));
        let key = self.pick(&[None, None, Some("x"), Some("y")]);
        let arguments =
            json!({"content": text.content, "tags": text.tags, "scope": scope, "key": key});
        let holds_key =
            |memory: &Memory| memory.scope == scope && key.is_some() && memory.key == key;
        if let Some(holder) = self.memories.iter_mut().find(|memory| holds_key(memory))
            && holder.text().content != text.content
        {
            if !holder.deleted {
                return assert!(
                    self.server
                        .refusal("memory_write", arguments)
                        .contains(&holder.id)
                );
            }
            // A deleted memory gives up its key, and keeps its text.
            holder.key = None;
            holder.revisions.push(holder.text().clone());
        }
        // Edits can leave several with one content, and then any of them may be the same memory.
        let is_held = self.memories.iter().any(holds_key);
        let same: Vec<_> = (self.memories.iter())
            .filter(|memory| memory.scope == scope && memory.text().content == text.content)
            .filter(|memory| holds_key(memory) || (!is_held && key.and(memory.key).is_none()))
            .map(|memory| memory.id.clone())
            .collect();

        let written = self.server.call("memory_write", arguments);
        let id = written["id"].as_str().unwrap().to_owned();
        assert_eq!(written["created"], same.is_empty(), "{written}");
        let Some(memory) = self.memories.iter_mut().find(|memory| memory.id == id) else {
            let (revisions, leads_to) = (vec![text], BTreeSet::new());
            return self.memories.push(Memory {
                id,
                scope,
                key,
                revisions,
                deleted: false,
                leads_to,
            });
        };
        assert!(same.contains(&id));
        let merged = Text {
            tags: &memory.text().tags | &text.tags,
            ..text
        };
        if memory.key.is_none() && key.is_some() {
            memory.key = key;
            memory.revisions.push(merged);
        } else {
            memory.change(merged);
        }
        memory.deleted = false;
    }

    fn update(&mut self, number: usize) {
        let (text, ahead) = (self.text(), self.pick(&[0, 0, 0, 1]));
        let memory = &mut self.memories[number];
        let arguments = json!({
            "id": &memory.id[..8], "content": text.content, "tags": text.tags,
            "if_revision": memory.revisions.len() + ahead,
        });
        if ahead > 0 {
            self.server.refusal("memory_write", arguments);
        } else {
            self.server.call("memory_write", arguments);
            memory.change(text);
        }
    }

    fn relate(&mut self, from: usize, to: usize) {
        let to_id = self.memories[to].id.clone();
        let memory = &mut self.memories[from];
        let remove = memory.leads_to.remove(&to_id);
        let arguments = json!({"from_id": memory.id, "to_id": to_id, "remove": remove});
        if from == to {
            self.server.refusal("memory_relate", arguments);
        } else {
            self.server.call("memory_relate", arguments);
            memory.leads_to.extend((!remove).then_some(to_id));
        }
    }

    fn delete(&mut self, number: usize) {
        self.server
            .call("memory_delete", json!({"id": self.memories[number].id}));
        self.memories[number].deleted = true;
    }

    fn restore(&mut self, number: usize) {
        self.server
            .call("memory_restore", json!({"id": self.memories[number].id}));
        self.memories[number].deleted = false;
    }

    fn roll_back(&mut self, number: usize) {
        let memory = &mut self.memories[number];
        let index = self.random.usize(..memory.revisions.len());
        self.server.call(
            "memory_restore",
            json!({"id": memory.id, "revision": index + 1}),
        );
        memory.change(memory.revisions[index].clone());
    }

    fn erase(&mut self, number: usize) {
        let id = self.memories.remove(number).id;
        self.server
            .call("memory_delete", json!({"id": id, "hard": true}));
        for memory in &mut self.memories {
            memory.leads_to.remove(&id);
        }
    }

    fn check_a_search(&mut self) {
        let (word, scope) = (self.pick(&WORDS), self.pick(&SCOPES));
        let expected: BTreeSet<_> = (self.memories.iter())
            .filter(|memory| !memory.deleted && memory.text().content.contains(word))
            .filter(|memory| format!("{}/", memory.scope).starts_with(&format!("{scope}/")))
            .map(|memory| memory.id.clone())
            .collect();
        let found = self
            .server
            .search_ids(json!({"query": word, "scope": scope, "limit": 100}));
        assert_eq!(found.len(), expected.len());
        assert_eq!(BTreeSet::from_iter(found), expected);
    }

    fn check_everything(&mut self) {
        let export = self.sandbox.json(&["export"]);
        let stored = export["memories"].as_array().unwrap();
        assert_eq!(stored.len(), self.memories.len());
        for (stored, memory) in stored.iter().zip(&self.memories) {
            assert_fields(
                stored,
                json!({
                    "id": memory.id, "scope": memory.scope, "key": memory.key,
                    "deleted": memory.deleted, "revision": memory.revisions.len(),
                }),
            );
            let mut revisions: Vec<&Value> = stored["history"]
                .as_array()
                .unwrap()
                .iter()
                .chain([stored])
                .collect();
            revisions.sort_by_key(|revision| revision["revision"].as_u64());
            let texts = revisions.iter().map(|revision| Text {
                content: revision["content"].as_str().unwrap().to_owned(),
                tags: serde_json::from_value(revision["tags"].clone()).unwrap(),
            });
            assert!(texts.eq(memory.revisions.iter().cloned()), "{stored}");
            assert_eq!(
                BTreeSet::from_iter(column(&stored["relations"], "to_id")),
                memory.leads_to
            );
        }
    }
}

#[rstest]
fn the_store_agrees_with_the_model(#[values(1, 2, 3, 4)] seed: u64) {
    let sandbox = Sandbox::new();
    let mut run = Run {
        server: sandbox.serve(&[]),
        sandbox,
        random: Rng::with_seed(seed),
        memories: Vec::new(),
    };
    for _ in 0..10 {
        for _ in 0..25 {
            run.step();
            run.check_a_search();
        }
        run.check_everything();
    }
    run.sandbox.set("LARDER_FTS", "on").json(&["doctor"]);
}
