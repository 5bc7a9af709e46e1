//! A build without the `meaning` feature.

use crate::harness::Sandbox;

#[test]
fn the_model_commands_say_how_to_get_the_feature() {
    let sandbox = Sandbox::new();
    for action in ["fetch", "index"] {
        let refused = sandbox.run(&["model", action]);
        assert_eq!(refused.code, 1);
        assert!(refused.stderr.contains("feature `meaning`"), "{refused:?}");
    }
}

#[test]
fn a_model_that_is_set_leaves_search_by_words() {
    let mut sandbox = Sandbox::new();
    sandbox.set("LARDER_MODEL", sandbox.root.join("model"));
    sandbox.json(&["write", "Deploys go through the release pipeline"]);
    let reply = sandbox.json(&["search", "pipeline"]);
    assert_eq!(reply["mode"], "fts");
    assert_eq!(reply["results"].as_array().unwrap().len(), 1);
    assert!(sandbox.run(&["doctor"]).stdout.contains("built without"));
}
