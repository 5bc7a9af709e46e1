//! The skills as MCP prompts, for clients that read no skill files.

use rmcp::model::{GetPromptResult, Prompt, PromptArgument, PromptMessage, Role};

use super::tool::Object;
use crate::config::Toolset;
use crate::install::skills::{SKILLS, Skill};

/// Lists the prompts on offer.
pub fn list(toolsets: &[Toolset]) -> Vec<Prompt> {
    let prompt = |skill: &Skill| {
        let argument = PromptArgument::new(skill.argument).with_required(false);
        Prompt::new(skill.name, Some(skill.description()), Some(vec![argument]))
    };
    offered(toolsets).iter().map(prompt).collect()
}

/// Returns a skill's instructions with its argument filled in.
pub fn get(toolsets: &[Toolset], name: &str, arguments: &Object) -> Option<GetPromptResult> {
    let skill = offered(toolsets).iter().find(|skill| skill.name == name)?;
    let argument = arguments
        .get(skill.argument)
        .and_then(|given| given.as_str());
    let text = skill.instructions(argument.filter(|given| !given.trim().is_empty()));
    let message = PromptMessage::new_text(Role::User, text);
    Some(GetPromptResult::new(vec![message]).with_description(skill.description()))
}

/// The skills name the memory tools, and are of no use without them.
fn offered(toolsets: &[Toolset]) -> &'static [Skill] {
    if toolsets.contains(&Toolset::Memory) {
        &SKILLS
    } else {
        &[]
    }
}
