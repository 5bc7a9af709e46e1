//! Config files, as people and Windows save them, come through undamaged.

use rstest::rstest;
use serde_json::json;

use super::*;

/// Installs twice and uninstalls, checking the file after each step.
#[track_caller]
fn round_trip(target: &str, path: &str, list: &str, original: &str) {
    let sandbox = sandbox();
    sandbox.file(path, original);
    let (before, mut expected) = (tree(&sandbox), parsed(&sandbox, path));

    run(&sandbox, &format!("install --target {target}"));
    let (installed, value) = (text(&sandbox, path), parsed(&sandbox, path));
    assert_eq!(value[list]["larder"]["command"], binary(), "{installed}");
    expected[list]["larder"] = value[list]["larder"].clone();
    assert_eq!(value, expected);
    assert_eq!(text(&sandbox, format!("{path}.larder-backup")), original);
    let mut rest = installed.chars();
    let only_grew = original
        .replace("null", "")
        .chars()
        .all(|old| rest.any(|new| new == old));
    assert!(only_grew, "{original:?} became {installed:?}");
    if original.contains("\r\n") {
        let bare = |text: &str| text.replace("\r\n", "").matches('\n').count();
        assert_eq!(bare(&installed), bare(original), "{installed:?}");
    }

    let once = tree(&sandbox);
    run(&sandbox, &format!("install --target {target}"));
    assert_eq!(tree(&sandbox), once);

    run(&sandbox, &format!("uninstall --target {target}"));
    assert_eq!(text(&sandbox, path), original);
    assert_eq!(tree_without_backups(&sandbox), before);
}

fn as_windows_saves_it(text: &str) -> String {
    format!(
        "\u{feff}{}",
        text.replace("\r\n", "\n").replace('\n', "\r\n")
    )
}

#[rstest]
#[case::empty("")]
#[case::white_space(" \n\n")]
#[case::only_a_comment("// servers go here")]
#[case::empty_object("{}")]
#[case::empty_list("{\n  \"mcpServers\": {\n    \n  }\n}\n")]
#[case::null_list("{\n  \"mcpServers\": null\n}\n")]
#[case::commented_list("{\"mcpServers\": { /* none */ }}")]
#[case::one_line(r#"{"z":1,"mcpServers":{"b":{"command":"b"},"a":{"command":"a"}}}"#)]
#[case::one_line_with_commas(r#"{"mcpServers":{"b":{},},}"#)]
#[case::tabs("{\n\t\"mcpServers\": {\n\t\t\"b\": {\"command\": \"b\"}\n\t}\n}\n")]
#[case::comments(
    "// top\n{\n  \"mcpServers\": {\n    \"b\": {} // why, b\n    // \"c\": {},\n  } /* end */\n}\n// last\n"
)]
#[case::trailing_commas("{\n    \"mcpServers\": {\n        \"b\": {}, // b\n    },\n}\n")]
#[case::closes_on_the_last_line("{\"mcpServers\": {\n  \"b\": {\"url\": \"http://localhost\"}}}")]
#[case::other_settings(
    "{\n  \"n\": 12345678901234567890123, \"f\": 1.50,\n  \"s\": \"\\u00e9 é // \\\\ud83d\"\n}"
)]
fn json_comes_back_byte_for_byte(#[case] original: &str) {
    round_trip("cursor", CURSOR, "mcpServers", original);
    round_trip(
        "cursor",
        CURSOR,
        "mcpServers",
        &as_windows_saves_it(original),
    );
}

#[rstest]
#[case::empty("")]
#[case::only_comments("#:schema x\n# nothing yet\n")]
#[case::no_last_line_end("model = \"o3\" # fast")]
#[case::blank_lines_at_the_end("model = \"o3\"\n\n\n")]
#[case::servers("[mcp_servers.b]\n\tcommand = 'b'\n\n[tui]\nx = 1979-05-27\n# end\n")]
#[case::mixed_line_ends("a = 1\r\nb = 2\n")]
#[case::bare_header("[mcp_servers]\n")]
#[case::scattered_dotted_keys(
    "a.x = 1\nmcp_servers.b.command = \"b\"\na.y = \"\"\"\n[no]\n\"\"\"\n"
)]
#[case::empty_inline("mcp_servers = {}\n")]
#[case::inline("mcp_servers = { b = { command = \"b\" } } # all\n")]
#[case::array_of_tables("[[skills.config]]\npath = 'a'\n[[skills.config]]\npath = 'b'\n")]
fn toml_comes_back_byte_for_byte(#[case] original: &str) {
    round_trip("codex", CODEX, "mcp_servers", original);
    round_trip(
        "codex",
        CODEX,
        "mcp_servers",
        &as_windows_saves_it(original),
    );
}

#[test]
fn random_layouts_of_json_come_back_byte_for_byte() {
    const GAPS: [&str; 7] = ["", "", " ", "\n", "\n\t", " // a, }\n  ", "/* , */"];
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..40 {
        let servers = ["", r#""a" : {}"#, r#""a" : [] ,"#, r#""a" : 1 , "b" : {}"#];
        let tokens = format!(
            r#"{{ "mcpServers" : {{ {} }} , "z" : 0 }}"#,
            servers[random.usize(..4)]
        );
        let spaced = tokens
            .split(' ')
            .map(|token| [token, GAPS[random.usize(..7)]].concat());
        round_trip("cursor", CURSOR, "mcpServers", &spaced.collect::<String>());
    }
}

#[test]
fn a_new_entry_is_indented_like_its_neighbours() {
    let sandbox = sandbox();
    sandbox.file(
        CURSOR,
        "{\n\t\"mcpServers\": {\n\t\t\"b\": {} // b\n\t}\n}\n",
    );
    run(&sandbox, "install --target cursor");
    let expected = "\t\t\"b\": {}, // b\n\t\t\"larder\": {\n\t\t\t\"command\"";
    assert!(text(&sandbox, CURSOR).contains(expected));
}

#[test]
fn half_an_emoji_in_the_history_of_claude_code_is_no_obstacle() {
    let sandbox = sandbox();
    sandbox.file(
        CLAUDE,
        r#"{"history": ["cut \ud83d", "whole \ud83d\ude00"]}"#,
    );
    run(&sandbox, "install --target claude-code");
    let start = r#"{"history": ["cut \ud83d", "whole \ud83d\ude00"], "mcpServers": {"larder""#;
    assert!(text(&sandbox, CLAUDE).starts_with(start));
}

#[rstest]
#[case::cut_off("cursor", CURSOR, b"{\"mcpServers\": {")]
#[case::missing_comma("cursor", CURSOR, b"{\"a\": 1 \"b\": 2}")]
#[case::a_list("cursor", CURSOR, b"[]")]
#[case::servers_as_a_list("cursor", CURSOR, b"{\"mcpServers\": []}")]
#[case::servers_as_text("cursor", CURSOR, b"{\"mcpServers\": \"x\"}")]
#[case::latin_1("cursor", CURSOR, b"{\"a\": \"\xe9\"}")]
#[case::utf_16("cursor", CURSOR, b"\xff\xfe{\0}\0")]
#[case::remote_namesake("cursor", CURSOR, b"{\"mcpServers\": {\"larder\": {\"url\": \"x\"}}}")]
#[case::bad_toml("codex", CODEX, b"[mcp_servers\n")]
#[case::servers_as_tables("codex", CODEX, b"[[mcp_servers]]\nname = 'a'\n")]
fn a_file_that_cannot_be_edited_is_left_alone_and_named(
    #[case] target: &str,
    #[case] path: &str,
    #[case] bytes: &[u8],
) {
    let sandbox = sandbox();
    let path = sandbox.file(path, bytes);
    let finished = sandbox.run(&["install", "--target", &format!("{target},gemini")]);
    assert_eq!(finished.code, 1, "{finished:?}");
    assert!(
        finished
            .stderr
            .contains(path.file_name().unwrap().to_str().unwrap())
    );
    assert_eq!(fs::read(&path).unwrap(), bytes);
    assert!(text(&sandbox, "home/.gemini/settings.json").contains("larder"));
}

#[test]
fn what_was_added_after_installing_outlives_uninstalling() {
    let sandbox = sandbox();
    run(&sandbox, "install --target cursor,codex");
    let added = text(&sandbox, CURSOR).replace("\n  }\n}", ", // mine\n    \"b\": {}\n  }\n}");
    sandbox.file(CURSOR, added);
    let added = "\n[mcp_servers.larder.env]\nA = 'b'\n\n# mine\n[tui]\nx = 1\n";
    sandbox.file(CODEX, format!("# top\n{}{added}", text(&sandbox, CODEX)));

    run(&sandbox, "uninstall");
    assert_eq!(parsed(&sandbox, CURSOR), json!({"mcpServers": {"b": {}}}));
    assert!(text(&sandbox, CURSOR).contains("// mine\n"));
    assert_eq!(text(&sandbox, CODEX), "# top\n\n# mine\n[tui]\nx = 1\n");
}

#[test]
fn of_two_equal_keys_the_last_is_updated_and_both_are_removed() {
    let sandbox = sandbox();
    let twice = r#"{"mcpServers": {"larder": {"command": "/a/larder"}, "larder": {"command": "/b/larder"}}}"#;
    sandbox.file(CURSOR, twice);
    run(&sandbox, "install --target cursor");
    assert!(
        text(&sandbox, CURSOR).contains("/a/larder")
            && !text(&sandbox, CURSOR).contains("/b/larder")
    );
    run(&sandbox, "uninstall --target cursor");
    assert_eq!(parsed(&sandbox, CURSOR), json!({"mcpServers": {}}));
}

#[cfg(unix)]
#[test]
fn a_symlink_is_followed_and_the_mode_is_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = sandbox();
    let real = sandbox.file("dotfiles/mcp.json", "{}");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(sandbox.home.join(".cursor")).unwrap();
    symlink("../../dotfiles/mcp.json", sandbox.root.join(CURSOR)).unwrap();

    run(&sandbox, "install");
    assert!(sandbox.root.join(CURSOR).is_symlink());
    assert!(text(&sandbox, &real).contains("larder"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}
