//! The MCP server. The only part that knows rmcp.

mod arguments;
mod bear;
mod heptabase;
pub mod http;
mod kb;
mod notes;
mod prompts;
mod schema;
mod tool;
