use std::collections::HashSet;

use serde_json::{Value, json};

use super::fixture::*;
use crate::harness::{assert_fields, assert_mentions, column};

#[test]
fn a_whiteboard_has_its_cards_once_and_connections_between_cards() {
    let (_sandbox, mut client) = serving(&garden());
    let board = client.call("getWhiteboard", json!({"whiteboardId": "garden"}));
    assert_eq!(
        column(&board["cards"], "id"),
        ["water", "soil", "seeds", "pests"]
    );
    assert_eq!(board["cards"][1]["section"], "Raised beds");
    assert_eq!(column(&board["elements"], "title"), ["Mind the gnome"]);
    assert_eq!(column(&board["whiteboards"], "id"), ["shed"]);
    assert_fields(
        &board["connections"][0],
        json!({"from": "water", "to": "soil", "label": "soaks", "direction": "forward"}),
    );
    assert_fields(
        &board["connections"][1],
        json!({"from": "soil", "to": "seeds", "direction": "forward"}),
    );
    assert_fields(
        &board["connections"][2],
        json!({"from": "pests", "to": "soil", "direction": "none"}),
    );

    let deep = client.call(
        "getWhiteboard",
        json!({"whiteboardId": "Garden", "depth": 99, "includeConnections": false}),
    );
    assert_eq!(column(&deep["whiteboards"], "id"), ["shed", "shelf"]);
    assert_fields(
        &deep["cards"][4],
        json!({"id": "spade", "whiteboardId": "shed"}),
    );
    assert_eq!(deep["connections"], json!([]));
    let flat = client.call(
        "getWhiteboard",
        json!({"whiteboardId": "garden", "depth": 0, "includeCards": false}),
    );
    assert_fields(&flat, json!({"cards": [], "whiteboards": null}));

    let near = client.call(
        "getCardsByArea",
        json!({"whiteboardId": "garden", "x": 1290, "y": 20, "radius": 300}),
    );
    assert_eq!(column(&near["cards"], "id"), ["seeds", "soil"]);
    assert_eq!(near["cards"][0]["distance"], 10.0);
}

#[test]
fn exports_in_reading_order() {
    let sandbox = library(&garden());
    let expected = "\
# Garden

## Water

Café owners use C++ timers.

## Section: Raised beds

### Soil

Turn the com**post heap** weekly.

(image: worm)

### Seeds

Sow in March. 春天播种很好。

[Spade](heptabase://card/spade)

> Mind the gnome

## Pests

Slugs eat the heap of compost.

(in the trash)

## Whiteboard: [Shed](heptabase://whiteboard/shed)

## Connections

- Water → Soil: soaks
- Soil → Seeds
- Pests — Soil
";
    assert_eq!(
        sandbox.run(&["heptabase", "export", "garden"]).stdout,
        expected
    );
    let mut client = sandbox.serve(&[]);
    let mut export = |format: &str| {
        let arguments = json!({"whiteboardId": "garden", "format": format, "includeImages": true});
        client.call("exportWhiteboard", arguments)[format]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        export("markdown"),
        expected.replace("(image: worm)", "![worm](https://example.com/worm.png)")
    );
    assert_mentions(
        &export("mermaid"),
        &[
            "subgraph n1[\"Raised beds\"]\n    n2[\"Soil\"]",
            "n0 -->|\"soaks\"| n2",
            "n5 --- n2",
        ],
    );
    assert_mentions(
        &export("graphviz"),
        &["n0 -> n2 [label=\"soaks\"];", "n5 -> n2 [dir=none];"],
    );
    let json: Value = serde_json::from_str(&export("json")).unwrap();
    assert_eq!(
        column(&json["cards"], "id"),
        ["water", "soil", "seeds", "pests"]
    );
    assert_eq!(
        column(&json["connections"], "to"),
        ["soil", "seeds", "soil"]
    );
}

#[test]
fn mind_maps_highlights_and_unknown_elements_can_be_connected() {
    let data = json!({
        "whiteBoardList": [{"id": "garden", "name": "Garden"}],
        "cardList": [card("leaf", "Leaf", &[])],
        "mindMapInstances": [with(boxed("at-map", "garden", [0, 0, 9, 9]), json!({"mindMapId": "map"}))],
        "mindMapNodes": [{"id": "root", "mindMapId": "map"}, {"id": "twig", "mindMapId": "map", "parentId": "root"}],
        "mindMapTextNodes": [{"id": "root", "content": wrap("doc", &[paragraph("Trunk")])}],
        "mindMapCardNodes": [{"id": "twig", "cardId": "leaf"}],
        "highlightElements": [{"id": "quote", "highlight": doc(&[paragraph("Quoted")]), "note": "Noted"}],
        "highlightElementInstances": [with(boxed("at-quote", "garden", [0, 100, 9, 9]), json!({"highlightElementId": "quote"}))],
        "stickers": [with(boxed("sticker", "garden", [0, 200, 9, 9]), json!({"title": "Star"}))],
        "connections": [connect("twig", "at-quote"), connect("at-quote", "sticker"), connect("sticker", "at-map")],
    });
    let markdown = library(&data)
        .run(&["heptabase", "export", "garden"])
        .stdout;
    assert_mentions(
        &markdown,
        &[
            "> Quoted\n\nNoted",
            "- Trunk — Leaf\n- Leaf → Quoted\n- Quoted → Star\n- Star → Trunk\n",
        ],
    );
}

#[test]
fn a_summary_keeps_to_its_length_and_starts_with_the_focus() {
    let (_sandbox, mut client) = serving(&garden());
    let mut summarize = |arguments: Value| {
        let summary = client.call(
            "summarizeWhiteboard",
            with(arguments, json!({"whiteboardId": "garden"})),
        );
        summary["summary"].as_str().unwrap().to_owned()
    };
    assert_mentions(
        &summarize(json!({})),
        &["Sections:\n- Raised beds (2)\nMost connected:\n- Soil: Turn the compost heap weekly."],
    );
    assert_mentions(
        &summarize(json!({"focusAreas": ["slugs"]})),
        &["Focus:\n- Pests: Slugs eat the heap of compost.\nSections:"],
    );
    for most in (1..260).step_by(7) {
        let summary = summarize(json!({"maxLength": most, "focusAreas": ["slugs"]}));
        assert!(
            !summary.is_empty() && summary.chars().count() <= most,
            "{most}: {summary}"
        );
        assert!(most < 30 || summary.contains("Pests"), "{most}: {summary}");
    }
}

#[test]
fn the_graph_follows_connections_and_links_through_cycles() {
    let (_sandbox, mut client) = serving(&garden());
    let cases: &[(Value, &[&str], usize)] = &[
        (json!({"maxDepth": 0}), &["spade"], 0),
        (json!({"maxDepth": 1}), &["spade", "seeds"], 2),
        (
            json!({"maxDepth": 1_000_000_000}),
            &["spade", "seeds", "soil", "water", "pests"],
            5,
        ),
        (
            json!({"maxDepth": 9, "relationshipTypes": ["link"]}),
            &["spade", "seeds"],
            2,
        ),
        (json!({"relationshipTypes": ["connection"]}), &["spade"], 0),
    ];
    for (arguments, nodes, edges) in cases {
        let graph = client.call(
            "analyzeGraph",
            with(arguments.clone(), json!({"startCardId": "spade"})),
        );
        assert_eq!(column(&graph["nodes"], "id"), *nodes, "{arguments}");
        assert_eq!(column(&graph["edges"], "type").len(), *edges, "{arguments}");
    }
    assert_eq!(
        column(&client.call("analyzeGraph", json!({}))["hubs"], "title"),
        ["Soil", "Seeds"]
    );
}

#[test]
fn a_huge_whiteboard_comes_in_small_pages_that_miss_nothing() {
    let ids: Vec<_> = (0..2_100).map(|n| format!("card-{n}")).collect();
    let cards = ids
        .iter()
        .map(|id| card(id, id, &[paragraph("Some words about nothing much.")]));
    let data = json!({
        "whiteBoardList": [{"id": "garden", "name": "Garden"}],
        "cardList": cards.chain([card("titled", "Nothing", &[])]).rev().collect::<Value>(),
        "cardInstances": ids.iter().zip(0..).map(|(id, y)| place(id, "garden", 0, y * 200)).collect::<Value>(),
        "connections": ids.windows(2).map(|pair| connect(&format!("at-{}", pair[0]), &format!("at-{}", pair[1]))).collect::<Value>(),
    });
    let (_sandbox, mut client) = serving(&data);
    let board = json!({"whiteboardId": "garden"});
    for (tool, arguments, list) in [
        ("getWhiteboard", board.clone(), "cards"),
        (
            "searchCards",
            with(board.clone(), json!({"query": "nothing"})),
            "cards",
        ),
        (
            "getCardsByArea",
            with(board.clone(), json!({"x": 0, "y": 0, "radius": 1e9})),
            "cards",
        ),
        ("analyzeGraph", json!({}), "nodes"),
    ] {
        let first = client.call(tool, arguments.clone());
        assert!(
            first["hasMore"] == true && first.to_string().len() < 8_000,
            "{tool}"
        );
        let all = pages(&mut client, tool, with(arguments, json!({"limit": 99_999})));
        let found = column(&joined(&all, list), "id");
        assert_eq!(
            (
                all.len(),
                found.len(),
                HashSet::<_>::from_iter(&found).len()
            ),
            (3, 2_100, 2_100),
            "{tool}"
        );
    }
    assert_eq!(
        client.call("searchCards", json!({"query": "nothing"}))["cards"][0]["id"],
        "titled"
    );
    let charts = pages(
        &mut client,
        "exportWhiteboard",
        with(board, json!({"format": "mermaid"})),
    );
    let edges: Vec<_> = charts
        .iter()
        .map(|page| page["mermaid"].as_str().unwrap().matches("-->").count())
        .collect();
    assert_eq!(edges, [500, 500, 500, 500, 99]);
}
