use serde_json::{Value, json};

use super::fixture::*;
use crate::harness::{assert_fields, assert_mentions};

fn a_day_later() -> Value {
    let mut data = garden();
    data["cardList"][2] = card("water", "Water", &[paragraph("Rain does it.")]);
    data["cardList"][3]["isTrashed"] = true.into();
    // Seeds links to this card, and stays as it was.
    data["cardList"][4] = card(
        "spade",
        "Shovel",
        &[paragraph("Oil the handle."), mention("seeds")],
    );
    data["cardList"][5] = card("new", "New", &[]);
    data["cardList"][0]["lastEditedTime"] = "2025-01-01T00:00:00Z".into();
    data["cardInstances"][1]["x"] = 1400.into();
    data["whiteBoardList"][2]["name"] = "Rack".into();
    data["connections"][0]["description"] = "floods".into();
    data
}

#[test]
fn tells_added_removed_modified_and_moved_apart() {
    let (sandbox, mut client) = serving(&garden());
    save(&sandbox, 2, zipped(&a_day_later()));
    let summary = client.call(
        "compareBackups",
        json!({"backupId1": day(1), "backupId2": day(2)}),
    );
    assert_eq!(
        summary["cards"],
        json!({"added": 1, "removed": 1, "modified": 2, "moved": 1})
    );
    assert_fields(&summary["whiteboards"], json!({"added": 0, "modified": 1}));
    assert_fields(
        &summary["connections"],
        json!({"removed": 1, "modified": 1}),
    );
    assert_eq!(summary["changes"], Value::Null);

    let detailed = client.call(
        "compareBackups",
        json!({"backup1": day(1), "backup2": day(2), "compareType": "detailed"}),
    );
    let change = |id: &str| {
        detailed["changes"]
            .as_array()
            .unwrap()
            .iter()
            .find(|change| change["id"] == id)
            .unwrap()
    };
    assert_mentions(
        change("water")["diff"].as_str().unwrap(),
        &["\n-Café owners use C++ timers.\n+Rain does it.\n"],
    );
    assert_fields(
        change("spade"),
        json!({"title": "Shovel", "previousTitle": "Spade"}),
    );
    assert_fields(
        change("seeds"),
        json!({"change": "moved", "to": [{"whiteboardId": "garden", "x": 1400.0, "y": 20.0}]}),
    );
}

#[test]
fn the_command_line_compares_the_newest_two() {
    let sandbox = library(&garden());
    assert_mentions(
        &sandbox.run(&["heptabase", "diff"]).stderr,
        &["fewer than two"],
    );
    save(&sandbox, 2, zipped(&a_day_later()));
    let shown = sandbox.run(&["heptabase", "diff", "--detailed"]).stdout;
    assert_mentions(
        &shown,
        &[
            "Shovel (was Spade)",
            "+Rain does it.",
            "1 added, 1 removed, 2 modified, 1 moved",
        ],
    );
    assert_eq!(
        sandbox.json(&["heptabase", "diff", &day(2), &day(2)])["changes"],
        json!([])
    );
    assert_mentions(
        &sandbox.run(&["heptabase", "list"]).stdout,
        &[&day(1), &day(2)],
    );
    let earlier = sandbox
        .run(&["heptabase", "list", "--whiteboards", "--backup", &day(1)])
        .stdout;
    assert_mentions(&earlier, &["Shelf"]);
}
