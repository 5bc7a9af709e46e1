//! The handler behind both transports: decode, call one `Larder` method, render.

use std::sync::Arc;

use rmcp::model::{self as wire, ContentBlock, ErrorData, PaginatedRequestParams};
use rmcp::service::{NotificationContext, Peer, RequestContext};
use rmcp::{RoleServer, ServerHandler};

use super::reporter::Reporter;
use super::roots::first_root;
use super::session::Session;
use super::tool::{Effect, Tool};
use super::{bear, heptabase, kb, memory, notes, prompts, schema};
use crate::app::Larder;
use crate::config::{self, Flags, Settings, Toolset};
use crate::error::{Error, Result};

type Answer<T> = std::result::Result<T, ErrorData>;
type Context = RequestContext<RoleServer>;

/// The MCP handler. Clones share one `Larder`.
#[derive(Clone)]
pub struct Server(Arc<Shared>);

struct Shared {
    session: Arc<Session>,
    toolsets: Vec<Toolset>,
    tools: Vec<(Toolset, Tool)>,
    asking_for_roots: tokio::sync::Mutex<()>,
    /// One client's calls on its memories take effect in the order that it sent them.
    in_order: Option<tokio::sync::Mutex<()>>,
}

impl Server {
    /// Makes a server for one client, whose roots may name the project.
    pub fn for_one_client(flags: &Flags, settings: Settings) -> Self {
        let flags = (!config::project_is_named(flags)).then(|| flags.clone());
        Self::new(settings, flags, true)
    }

    /// Makes a server for any number of clients, on the project and toolsets of `settings`.
    pub fn for_many_clients(settings: Settings) -> Self {
        Self::new(settings, None, false)
    }

    /// Starts the thread for snapshots, promotion and indexing. Call it once.
    pub fn start_upkeep(&self) {
        self.0.session.start_upkeep();
    }

    /// Takes the last snapshots. Call it before the process exits.
    pub fn finish(&self) {
        self.0.session.finish();
    }

    fn new(settings: Settings, flags: Option<Flags>, in_order: bool) -> Self {
        let toolsets = settings.toolsets();
        tracing::info!("serving the toolsets {toolsets:?}");
        let tools = toolsets.iter().flat_map(|&toolset| {
            tools_of(toolset)
                .into_iter()
                .map(move |tool| (toolset, tool))
        });
        Self(Arc::new(Shared {
            tools: tools
                .filter(|(_, tool)| !settings.read_only || tool.effect == Effect::Reads)
                .collect(),
            toolsets,
            session: Arc::new(Session::new(settings, flags)),
            asking_for_roots: Default::default(),
            in_order: in_order.then(Default::default),
        }))
    }

    async fn settle_project(&self, peer: &Peer<RoleServer>) {
        let _turn = self.0.asking_for_roots.lock().await;
        if self.0.session.needs_roots() {
            self.0.session.settle(first_root(peer).await);
        }
    }

    async fn work<T: Send + 'static>(
        &self,
        peer: &Peer<RoleServer>,
        job: impl FnOnce(&Larder) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.settle_project(peer).await;
        let session = Arc::clone(&self.0.session);
        isolated(move || job(&*session.larder()?)).await
    }

    fn has(&self, toolset: Toolset) -> bool {
        self.0.toolsets.contains(&toolset)
    }
}

/// Runs on a thread of its own, where a panic becomes an error and so still gets a reply.
async fn isolated<T: Send + 'static>(
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let done = tokio::task::spawn_blocking(job).await;
    done.unwrap_or_else(|panic| {
        Err(Error::Failed(format!(
            "this is a bug in Larder, please report it: {panic}"
        )))
    })
}

fn tools_of(toolset: Toolset) -> Vec<Tool> {
    match toolset {
        Toolset::Memory => memory::tools(),
        Toolset::Notes => notes::tools(),
        Toolset::Bear => bear::tools(),
        Toolset::Heptabase => heptabase::tools(),
        Toolset::Kb => kb::tools(),
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> wire::ServerConfig {
        let capabilities = wire::ServerCapabilities::builder()
            .enable_tools()
            .enable_prompts()
            .enable_resources()
            .build();
        let info = wire::ServerConfig::new(capabilities).with_server_info(
            wire::Implementation::new("larder", env!("CARGO_PKG_VERSION")),
        );
        match (self.has(Toolset::Memory), self.has(Toolset::Kb)) {
            (true, _) => info.with_instructions(memory::INSTRUCTIONS),
            (_, true) => info.with_instructions(kb::INSTRUCTIONS),
            _ => info,
        }
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        self.settle_project(&context.peer).await;
    }

    async fn on_roots_list_changed(&self, _context: NotificationContext<RoleServer>) {
        self.0.session.forget_roots();
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: Context,
    ) -> Answer<wire::ListToolsResult> {
        Ok(wire::ListToolsResult::with_all_items(
            self.0
                .tools
                .iter()
                .map(|(toolset, tool)| describe(*toolset, tool))
                .collect(),
        ))
    }

    async fn call_tool(
        &self,
        call: wire::CallToolRequestParams,
        context: Context,
    ) -> Answer<wire::CallToolResponse> {
        let Some(index) = self
            .0
            .tools
            .iter()
            .position(|(_, tool)| tool.name == call.name)
        else {
            let known: Vec<&str> = self.0.tools.iter().map(|(_, tool)| tool.name).collect();
            let name = crate::text::shorten(&call.name, 80);
            return Err(ErrorData::invalid_params(
                format!("unknown tool {name:?}. Tools: {}", known.join(", ")),
                None,
            ));
        };
        let (toolset, tool) = &self.0.tools[index];
        tracing::debug!("calling {}", tool.name);
        // A read waits for earlier writes, and holds up nothing itself.
        let _turn = match self
            .0
            .in_order
            .as_ref()
            .filter(|_| matches!(toolset, Toolset::Memory | Toolset::Kb | Toolset::Notes))
        {
            Some(order) => Some(order.lock().await)
                .filter(|_| tool.effect != Effect::Reads && *toolset != Toolset::Notes),
            None => None,
        };
        let (shared, progress) = (Arc::clone(&self.0), Reporter::new(&context));
        let job = move |larder: &Larder| {
            shared.tools[index]
                .1
                .call(larder, call.arguments.unwrap_or_default(), &progress)
        };
        let result = match self.work(&context.peer, job).await {
            Ok(reply) => {
                let mut result = wire::CallToolResult::success(
                    reply.texts.into_iter().map(ContentBlock::text).collect(),
                );
                result.structured_content = Some(reply.structured);
                result
            }
            Err(error) => {
                wire::CallToolResult::error(vec![ContentBlock::text(format!("Error: {error}"))])
            }
        };
        Ok(result.into())
    }

    async fn list_prompts(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: Context,
    ) -> Answer<wire::ListPromptsResult> {
        Ok(wire::ListPromptsResult::with_all_items(prompts::list(
            &self.0.toolsets,
        )))
    }

    async fn get_prompt(
        &self,
        request: wire::GetPromptRequestParams,
        _context: Context,
    ) -> Answer<wire::GetPromptResponse> {
        let prompt = prompts::get(
            &self.0.toolsets,
            &request.name,
            &request.arguments.unwrap_or_default(),
        );
        prompt.map(Into::into).ok_or_else(|| {
            ErrorData::invalid_params("unknown prompt. prompts/list names them", None)
        })
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Answer<wire::ListResourcesResult> {
        if !self.has(Toolset::Heptabase) {
            return Ok(Default::default());
        }
        let cursor = page.and_then(|page| page.cursor);
        let job = move |larder: &Larder| heptabase::resources(larder, cursor.as_deref());
        self.work(&context.peer, job).await.map_err(protocol_error)
    }

    async fn list_resource_templates(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: Context,
    ) -> Answer<wire::ListResourceTemplatesResult> {
        Ok(if self.has(Toolset::Heptabase) {
            heptabase::resource_templates()
        } else {
            Default::default()
        })
    }

    async fn read_resource(
        &self,
        request: wire::ReadResourceRequestParams,
        context: Context,
    ) -> Answer<wire::ReadResourceResponse> {
        let data = Some(serde_json::json!({"uri": request.uri}));
        let job = move |larder: &Larder| heptabase::read_resource(larder, &request.uri);
        let read = if self.has(Toolset::Heptabase) {
            self.work(&context.peer, job).await
        } else {
            Err(Error::NotFound(
                "resources come with the heptabase toolset, which is off".into(),
            ))
        };
        read.map(Into::into).map_err(|error| ErrorData {
            data,
            ..protocol_error(error)
        })
    }
}

fn describe(toolset: Toolset, tool: &Tool) -> wire::Tool {
    let hints = wire::ToolAnnotations::new().read_only(tool.effect == Effect::Reads);
    let hints = match tool.effect {
        Effect::Reads => hints,
        Effect::Adds => hints.destructive(false).idempotent(false),
        Effect::Sets => hints.destructive(false).idempotent(true),
        Effect::Destroys => hints
            .destructive(true)
            .idempotent(toolset == Toolset::Memory),
    };
    wire::Tool::new(tool.name, tool.description, schema::published(&tool.schema))
        .with_annotations(hints.open_world(false))
}

fn protocol_error(error: Error) -> ErrorData {
    match error {
        Error::NotFound(message) => ErrorData::resource_not_found(message, None),
        Error::Invalid(message) => ErrorData::invalid_params(message, None),
        other => ErrorData::internal_error(other.to_string(), None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_becomes_an_error_to_reply_with() {
        let outcome: Result<()> = isolated(|| panic!("out of bounds")).await;
        assert!(outcome.unwrap_err().to_string().contains("out of bounds"));
    }
}
