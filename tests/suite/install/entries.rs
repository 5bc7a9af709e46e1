//! What goes into an entry, and what of the user's stays in it.

use rstest::rstest;
use serde_json::json;

use super::*;
use crate::harness::Client;

fn cursor_entry(sandbox: &Sandbox) -> Value {
    parsed(sandbox, CURSOR)["mcpServers"]["larder"].clone()
}

#[test]
fn each_example_is_what_the_installer_prints() {
    let sandbox = sandbox();
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/clients");
    let clients = sandbox.json(&["install", "--list"]);
    let clients = clients["clients"].as_array().unwrap();
    assert_eq!(clients.len(), 12);
    for client in clients
        .iter()
        .map(|client| client["target"].as_str().unwrap())
    {
        let ending = if client == "codex" { "toml" } else { "json" };
        let printed = run(&sandbox, &format!("install --print --target {client}"));
        let printed = printed.replace(&json!(binary()).to_string(), "\"/usr/local/bin/larder\"");
        assert_eq!(
            text(&sandbox, examples.join(format!("{client}.{ending}"))),
            printed
        );
    }
    let printed = run(
        &sandbox,
        "install --print --target claude-desktop --mode docker",
    );
    assert_eq!(text(&sandbox, examples.join("docker.json")), printed);
}

#[test]
fn the_entry_for_cursor_leads_from_a_subfolder_to_the_store_of_its_repository() {
    let sandbox = sandbox();
    run(&sandbox, "install --target cursor");
    let opened = sandbox.project.join("packages/web");
    fs::create_dir_all(&opened).unwrap();
    let mut command = sandbox.command(&[]);
    command.current_dir(&sandbox.home);
    for (name, value) in cursor_entry(&sandbox)["env"].as_object().unwrap() {
        command.env(
            name,
            value
                .as_str()
                .unwrap()
                .replace("${workspaceFolder}", opened.to_str().unwrap()),
        );
    }
    let mut client = Client::start(command);
    client.initialize();
    client.call("memory_write", json!({"content": "The pool size is 20."}));
    assert!(sandbox.store().exists());
}

#[test]
fn the_users_additions_to_our_entry_stay() {
    let sandbox = sandbox();
    let old = r#"{"mcpServers": {"larder": {
        "timeout": 90, // slow disk
        "command": "/old/larder", "args": ["--tools=memory", /* mine */ "--read-only"],
        "env": {"MINE": "1"}, "alwaysLoad": false, "type": "stdio"}}}"#;
    sandbox.file(CLAUDE, old);
    run(&sandbox, "install --target claude-code --tools memory");
    assert_eq!(
        text(&sandbox, CLAUDE),
        old.replace("\"/old/larder\"", &json!(binary()).to_string())
    );
}

#[rstest]
#[case::table(
    "[mcp_servers.larder]\ncommand = '/old/larder' # mine\ntimeout = 9\n\n[mcp_servers.larder.env]\nMINE = '1'\n[tui]\n"
)]
#[case::inline_variables(
    "[mcp_servers.larder]\ntimeout = 9 # mine\nenv = { MINE = '1' }\ncommand = '/old/larder'"
)]
#[case::dotted(
    "[mcp_servers]\nlarder.command = '/old/larder' # mine\nlarder.timeout = 9\nlarder.env.MINE = '1'\n"
)]
#[case::inline(
    "[mcp_servers]\nlarder = { command = '/old/larder', timeout = 9, env = { MINE = '1' } } # mine\n"
)]
fn the_users_additions_stay_in_toml(#[case] old: &str) {
    let mut sandbox = sandbox();
    sandbox.set("LARDER_BEAR_ENABLED", "on").file(CODEX, old);
    run(&sandbox, "install --target codex");
    let entry = &parsed(&sandbox, CODEX)["mcp_servers"]["larder"];
    assert_eq!(
        (&entry["command"], &entry["timeout"]),
        (&json!(binary()), &json!(9))
    );
    assert_eq!(
        entry["env"],
        json!({"MINE": "1", "LARDER_BEAR_ENABLED": "on"})
    );
    assert!(text(&sandbox, CODEX).contains("# mine"));
    run(&sandbox, "uninstall --target codex");
    assert!(!text(&sandbox, CODEX).contains("larder"));
}

#[test]
fn settings_for_notes_are_carried_with_absolute_paths() {
    let mut sandbox = sandbox();
    sandbox
        .set("MNEMEX_BEAR_ENABLED", "true")
        .set("HEPTABASE_BACKUP_PATH", "backups");
    sandbox
        .set("LARDER_BEAR_API_TOKEN", "SECRET")
        .set("LARDER_DB", "of-this-shell.db");
    run(&sandbox, "install --target codex");
    let expected = json!({
        "HEPTABASE_BACKUP_PATH": sandbox.project.join("backups"),
        "LARDER_BEAR_API_TOKEN": "SECRET",
        "MNEMEX_BEAR_ENABLED": "true",
    });
    assert_eq!(
        parsed(&sandbox, CODEX)["mcp_servers"]["larder"]["env"],
        expected
    );

    assert!(!run(&sandbox, "install --target codex --print").contains("SECRET"));
    assert!(
        run(&sandbox, "install --target codex --local")
            .contains("LARDER_BEAR_API_TOKEN is left out")
    );
    assert!(!text(&sandbox, "project/.codex/config.toml").contains("SECRET"));
}

#[test]
fn changing_the_mode_or_image_keeps_the_users_arguments() {
    let sandbox = sandbox();
    run(&sandbox, "install --target cursor --read-only");
    run(&sandbox, "install --target cursor --mode docker");
    let args = json!([
        "run",
        "-i",
        "--rm",
        "-v",
        "larder:/data",
        "larder",
        "--read-only"
    ]);
    assert_eq!(cursor_entry(&sandbox)["command"], "docker");
    assert_eq!(cursor_entry(&sandbox)["args"], args);

    sandbox.file(
        CURSOR,
        text(&sandbox, CURSOR).replace(r#""--rm""#, r#""--network", "none""#),
    );
    run(&sandbox, "install --target cursor --image me/memory:2");
    let args = json!([
        "run",
        "-i",
        "--network",
        "none",
        "-v",
        "larder:/data",
        "me/memory:2",
        "--read-only"
    ]);
    assert_eq!(cursor_entry(&sandbox)["args"], args);

    run(&sandbox, "install --target cursor");
    assert_eq!(cursor_entry(&sandbox)["args"], json!(["--read-only"]));
}

#[test]
fn a_container_gets_the_heptabase_backups_mounted_and_a_volume_of_its_project() {
    let mut sandbox = sandbox();
    let backups = sandbox.root.join("backups");
    sandbox.set("LARDER_HEPTABASE_PATH", &backups);
    let before = tree(&sandbox);
    run(
        &sandbox,
        "install --target claude-code --local --image me/memory --server-name memory",
    );
    let args = parsed(&sandbox, "project/.mcp.json")["mcpServers"]["memory"]["args"].clone();
    assert!(args[4].as_str().unwrap().starts_with("larder-"));
    assert_eq!(
        args[6],
        format!("{}:/mnt/heptabase/backups:ro", backups.display())
    );
    assert_eq!(args[8], "LARDER_HEPTABASE_PATH=/mnt/heptabase/backups");
    run(&sandbox, "uninstall --local --server-name memory");
    assert_eq!(tree(&sandbox), before);
}

#[test]
fn another_server_of_the_same_name_is_neither_replaced_nor_removed() {
    let sandbox = sandbox();
    let theirs =
        r#"{"mcpServers": {"memory": {"command": "npx", "args": ["-y", "server-memory"]}}}"#;
    sandbox.file(CURSOR, theirs);
    let finished = sandbox.run(&["install", "--server-name", "memory"]);
    assert_eq!(finished.code, 1);
    assert!(finished.stderr.contains("--server-name"));
    run(&sandbox, "uninstall --server-name memory");
    assert_eq!(text(&sandbox, CURSOR), theirs);
}

#[test]
fn an_entry_that_cline_has_nested_is_updated_where_it_is() {
    let sandbox = sandbox();
    let path = "home/.cline/data/settings/cline_mcp_settings.json";
    let entry =
        |program: &str| json!({"transport": {"type": "stdio", "command": program, "args": []}});
    sandbox.file(
        path,
        json!({"mcpServers": {"larder": entry("/old/larder")}}).to_string(),
    );
    run(&sandbox, "install");
    assert_eq!(
        parsed(&sandbox, path)["mcpServers"]["larder"],
        entry(&binary())
    );
}

#[rstest]
#[case::version_1(r#"{"mcp": {}}"#, "/mcp/larder/command/0")]
#[case::version_2(r#"{"mcp": {"servers": {}}}"#, "/mcp/servers/larder/command/0")]
fn opencode_keeps_its_file_and_its_layout(#[case] old: &str, #[case] place: &str) {
    let sandbox = sandbox();
    let path = sandbox.file("home/.config/opencode/opencode.jsonc", old);
    run(&sandbox, "install");
    assert_eq!(
        parsed(&sandbox, &path).pointer(place),
        Some(&json!(binary()))
    );
    assert!(!path.with_extension("json").exists());
    run(&sandbox, "uninstall");
    assert_eq!(text(&sandbox, &path), old);
}

#[cfg(unix)]
#[test]
fn a_link_on_the_path_is_named_since_it_outlives_an_upgrade() {
    let sandbox = sandbox();
    let link = sandbox.root.join("bin/larder");
    fs::create_dir(link.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(BINARY, &link).unwrap();
    run(&sandbox, "install --target cursor");
    assert_eq!(cursor_entry(&sandbox)["command"], json!(link));
}
