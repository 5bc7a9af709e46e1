use rstest::rstest;
use serde_json::{Value, json};

use super::fixture::*;
use crate::harness::{assert_fields, assert_mentions, column};

#[test]
fn finds_cards_by_every_filter() {
    let (_sandbox, mut client) = serving(&garden());
    let cases: &[(Value, &[&str])] = &[
        (json!({"query": "compost heap"}), &["soil", "pests"]),
        (json!({"query": "SPADE"}), &["spade", "seeds"]),
        (json!({"query": "cafe\u{301}?"}), &["water"]),
        (json!({"query": "c++"}), &["water"]),
        (json!({"query": "c#"}), &[]),
        (json!({"query": "slu"}), &["pests"]),
        (json!({"query": "barb"}), &["2024-05-01"]),
        (json!({"query": "播种"}), &["seeds"]),
        (json!({"query": "种播"}), &[]),
        (json!({"query": "dormant"}), &["spade"]),
        (json!({"query": "paragraph"}), &[]),
        (json!({"query": "secret"}), &[]),
        (json!({"query": "\" OR * NEAR( title:"}), &[]),
        (json!({"query": "%"}), &[]),
        (json!({"tags": ["#outdoor"]}), &["seeds", "soil"]),
        (json!({"tags": "Outdoor, Spring"}), &["seeds"]),
        (json!({"whiteboardId": "shed"}), &["spade"]),
        (json!({"contentType": "image"}), &["soil"]),
        (
            json!({"contentType": "link", "whiteboardId": "garden"}),
            &["pests", "seeds"],
        ),
        (
            json!({"dateRange": {"start": "2023-01-01", "end": "2023-01-31"}}),
            &["water"],
        ),
        (json!({"dateRange": {"end": "2023-01-31T22:00:00Z"}}), &[]),
        (json!({"type": "journal"}), &["2024-05-01"]),
    ];
    for (arguments, expected) in cases {
        let found = client.call("searchCards", arguments.clone());
        assert_eq!(column(&found["cards"], "id"), *expected, "{arguments}");
    }
    let found = client.call("searchCards", json!({"query": "播种"}));
    assert_eq!(found["cards"][0]["excerpt"], "春天播种很好。");
    client.refusal("searchCards", json!({"whiteboardId": "old"}));
    client.refusal("searchCards", json!({"dateRange": {"start": "2024"}}));
    client.refusal("searchCards", json!({"limit": -1}));
}

#[test]
fn finds_whiteboards_by_every_filter() {
    let (_sandbox, mut client) = serving(&garden());
    let cases: &[(Value, &[&str])] = &[
        (json!({}), &["garden", "shed", "shelf"]),
        (json!({"query": "shed"}), &["shed"]),
        (json!({"query": "slugs"}), &["garden"]),
        (json!({"query": "gnome"}), &["garden"]),
        (json!({"query": "raised"}), &["garden"]),
        (json!({"query": "soaks"}), &["garden"]),
        (json!({"query": "plot"}), &[]),
        (json!({"hasCards": false}), &["shelf"]),
        (json!({"hasCards": true, "spaceId": "other"}), &["shed"]),
        (json!({"dateRange": {"start": "2023-01-01"}}), &["garden"]),
    ];
    for (arguments, expected) in cases {
        let found = client.call("searchWhiteboards", arguments.clone());
        assert_eq!(
            column(&found["whiteboards"], "id"),
            *expected,
            "{arguments}"
        );
    }
}

#[rstest]
#[case::other_fields(json!([{"id": "t1", "name": "Outdoor"}]))]
#[case::other_ids(json!([{"cardId": "soil", "tagId": "unlisted"}]))]
#[case::no_list(json!({"soil": ["t1"]}))]
#[case::absent(Value::Null)]
fn tags_that_cannot_be_read_give_a_warning(#[case] card_tag_list: Value) {
    let (_sandbox, mut client) = serving(&with(garden(), json!({"cardTagList": card_tag_list})));
    for (tool, arguments) in [
        ("searchCards", json!({"tags": ["outdoor"]})),
        ("loadBackup", json!({})),
    ] {
        assert_mentions(
            &client.call(tool, arguments)["warnings"].to_string(),
            &["cardTagList", "tags"],
        );
    }
}

#[test]
fn cards_and_journals_are_in_the_search_of_memories() {
    let (_sandbox, mut client) = serving(&garden());
    let found = client.call("search_unified", json!({"query": "slugs"}));
    let url = "https://app.heptabase.com/space/card/pests";
    assert_fields(
        &found["results"][0],
        json!({"id": "heptabase:pests", "source": "heptabase", "url": url}),
    );
    let found = client.call("search_unified", json!({"query": "rhubarb"}));
    assert_eq!(column(&found["results"], "id"), ["heptabase:2024-05-01"]);
    let card = client.call("memory_get", json!({"id": "heptabase:soil"}));
    assert_mentions(card["content"].as_str().unwrap(), &["com**post heap**"]);
    client.refusal("memory_get", json!({"id": "heptabase:binned"}));
}

#[test]
fn cards_and_whiteboards_are_resources() {
    let (_sandbox, mut client) = serving(&garden());
    let listed = client.request("resources/list", json!({}));
    let uris = column(&listed["result"]["resources"], "uri");
    assert_eq!(uris.len(), 9);
    for uri in ["heptabase://card/pests", "heptabase://whiteboard/garden"] {
        assert!(uris.iter().any(|listed| listed == uri));
        let read = client.request("resources/read", json!({"uri": uri}));
        assert_mentions(
            read["result"]["contents"][0]["text"].as_str().unwrap(),
            &["Slugs eat"],
        );
    }
}
