//! The skills and the plugin that come with an entry.

use serde_json::json;

use super::*;

const KB_USE: &str = "home/.claude/commands/kb-use.md";
const KB_UPDATE: &str = "home/.claude/commands/kb-update.md";
const PLUGIN: &str = "home/.config/opencode/plugins/larder.js";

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

#[test]
fn shared_skills_go_with_the_last_client_that_reads_them() {
    let sandbox = sandbox();
    let before = tree(&sandbox);
    let skill = sandbox.home.join(".agents/skills/kb-use/SKILL.md");
    run(&sandbox, "install --target codex,gemini");
    assert!(text(&sandbox, &skill).starts_with("---\nname: kb-use\ndescription: "));
    run(&sandbox, "uninstall --target codex");
    assert!(skill.exists());
    run(&sandbox, "uninstall --target gemini");
    assert_eq!(tree(&sandbox), before);
}
