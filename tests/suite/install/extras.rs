//! The skills, hooks and plugin that come with an entry.

use serde_json::json;

use super::*;

const KB_USE: &str = "home/.claude/commands/kb-use.md";
const KB_UPDATE: &str = "home/.claude/commands/kb-update.md";
const PLUGIN: &str = "home/.config/opencode/plugins/larder.js";

fn hook_commands(sandbox: &Sandbox, event: &str) -> Vec<String> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let groups = list(&parsed(sandbox, CLAUDE_SETTINGS)["hooks"][event]);
    let handlers = groups.iter().flat_map(|group| list(&group["hooks"]));
    handlers
        .map(|handler| handler["command"].as_str().unwrap().to_owned())
        .collect()
}

#[cfg(unix)]
#[test]
fn hooks_follow_the_flag_and_leave_other_hooks_alone() {
    let sandbox = sandbox();
    let theirs = json!({"hooks": [{"type": "command", "command": "other hook session-start"}]});
    let original = format!(
        "{:#}\n",
        json!({"hooks": {"SessionStart": [theirs]}, "model": "opus"})
    );
    sandbox.file(CLAUDE_SETTINGS, &original);
    let ours = |subcommand| format!("{} hook {subcommand}", shlex::try_quote(&binary()).unwrap());

    run(
        &sandbox,
        "install --target claude-code,opencode --hooks all",
    );
    assert_eq!(
        hook_commands(&sandbox, "UserPromptSubmit"),
        [ours("prompt")]
    );
    assert!(text(&sandbox, PLUGIN).contains(&json!([binary()]).to_string()));

    run(&sandbox, "install");
    assert_eq!(
        hook_commands(&sandbox, "SessionStart"),
        ["other hook session-start", &ours("session-start")]
    );
    assert!(!text(&sandbox, CLAUDE_SETTINGS).contains("UserPromptSubmit"));

    run(&sandbox, "install --hooks none");
    assert_eq!(text(&sandbox, CLAUDE_SETTINGS), original);
    assert!(!sandbox.root.join(PLUGIN).exists());
}

#[cfg(unix)]
#[test]
fn a_hook_follows_the_program_and_the_store_of_its_entry() {
    let sandbox = sandbox();
    let handlers = json!([
        {"type": "command", "command": "'/old place/larder' hook session-start 2>/dev/null"},
        {"type": "command", "command": "date"},
    ]);
    sandbox.file(
        CLAUDE_SETTINGS,
        json!({"hooks": {"SessionStart": [{"hooks": handlers}]}}).to_string(),
    );
    let store = sandbox.root.join("it's $mine.db").display().to_string();
    sandbox.json(&["install", "--db", &store, "--scope", "web"]);

    let commands = hook_commands(&sandbox, "SessionStart");
    let expected = [
        &binary(),
        "--db",
        &store,
        "hook",
        "session-start",
        "2>/dev/null",
    ];
    assert_eq!(shlex::split(&commands[0]).unwrap(), expected);
    run(&sandbox, "uninstall");
    assert_eq!(hook_commands(&sandbox, "SessionStart"), ["date"]);
}

#[test]
fn an_edited_skill_and_another_tools_are_neither_overwritten_nor_removed() {
    let sandbox = sandbox();
    sandbox.file(KB_UPDATE, "Another tool's.");
    assert!(run(&sandbox, "install").contains("kept"));
    let edited = text(&sandbox, KB_USE) + "6. Answer in French.\n";
    sandbox.file(KB_USE, &edited);
    for command in ["install", "uninstall"] {
        run(&sandbox, command);
        assert_eq!(text(&sandbox, KB_USE), edited);
        assert_eq!(text(&sandbox, KB_UPDATE), "Another tool's.");
    }
}

#[test]
fn a_skill_folder_of_the_same_name_gets_no_rival() {
    let sandbox = sandbox();
    sandbox.file("home/.claude/skills/kb-use/SKILL.md", "Another tool's.");
    run(&sandbox, "install");
    assert!(!sandbox.root.join(KB_USE).exists());
    assert!(sandbox.root.join(KB_UPDATE).exists());
}

#[test]
fn a_file_that_an_earlier_install_wrote_is_brought_up_to_date() {
    let sandbox = sandbox();
    run(&sandbox, "install --target opencode --mode docker");
    assert!(text(&sandbox, PLUGIN).contains("\"docker\""));
    run(&sandbox, "install");
    assert!(!text(&sandbox, PLUGIN).contains("\"docker\""));
}

#[test]
fn skills_and_hooks_stay_until_the_last_entry_goes() {
    let sandbox = sandbox();
    let before = tree(&sandbox);
    run(&sandbox, "install --target claude-code");
    run(&sandbox, "install --server-name second");
    assert!(run(&sandbox, "uninstall").contains("--server-name second"));
    assert!(sandbox.root.join(KB_USE).exists());
    run(&sandbox, "uninstall --server-name second");
    assert_eq!(tree(&sandbox), before);
}

#[test]
fn without_the_memory_tools_there_are_no_skills_to_name_them() {
    let sandbox = sandbox();
    run(&sandbox, "install --target claude-code --tools kb");
    assert_eq!(
        parsed(&sandbox, CLAUDE)["mcpServers"]["larder"]["args"],
        json!(["--tools", "kb"])
    );
    assert!(!sandbox.home.join(".claude").exists());
}
