//! The handler behind both transports: decode, call one `Larder` method, render.

use std::sync::Arc;

use rmcp::model::{self as wire, ContentBlock, ErrorData, PaginatedRequestParams};
use rmcp::service::{NotificationContext, Peer, RequestContext};
use rmcp::{RoleServer, ServerHandler};

use super::reporter::Reporter;
use super::session::Session;
use super::tool::{Effect, Object, Tool};
use super::{bear, heptabase, kb, memory, notes, prompts, roots, schema};
use crate::app::Larder;
use crate::config::{self, Flags, Settings, Toolset};
use crate::error::{Error, Result, catch_panic};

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
                .filter(|(_, tool)| !settings.read_only || !tool.effect.is_edit())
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
            self.0.session.settle(roots::ask(peer).await);
        }
    }

    /// Settles the project on the stateless revision, where a server asks for roots by having
    /// the call sent again with them. Returns that question when it has to be asked.
    fn settle_project_from_call(
        &self,
        call: &wire::CallToolRequestParams,
        context: &Context,
    ) -> Option<wire::InputRequiredResult> {
        let session = &self.0.session;
        if !roots::is_stateless(context) || !session.needs_roots() {
            return None;
        }
        // A client that starts its servers in a repository means that one, and is spared the trip.
        if roots::can_ask_in(call, context) && !session.is_in_repository() {
            return Some(roots::question());
        }
        session.settle(roots::answer_in(call));
        None
    }

    async fn work<T: Send + 'static>(
        &self,
        context: &Context,
        job: impl FnOnce(&Larder) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if !roots::is_stateless(context) {
            self.settle_project(&context.peer).await;
        }
        let (session, cancellation) = (Arc::clone(&self.0.session), context.ct.clone());
        isolated(move || {
            let larder = session.larder()?;
            // All the waiting is over here, and the client may have given up during any of it.
            if cancellation.is_cancelled() {
                return Err(Error::Cancelled);
            }
            job(&larder)
        })
        .await
    }

    fn instructions(&self, client: Option<&wire::Implementation>) -> Option<String> {
        if !self.has(Toolset::Memory) {
            return self.has(Toolset::Kb).then(|| kb::INSTRUCTIONS.into());
        }
        let has_hooks = client.filter(|_| self.is_local()).is_some_and(|client| {
            crate::install::has_all_hooks(&self.0.session.settings(), &client.name)
        });
        Some(memory::instructions(has_hooks))
    }

    /// Says whether its one client runs on this computer.
    fn is_local(&self) -> bool {
        self.0.in_order.is_some()
    }

    fn has(&self, toolset: Toolset) -> bool {
        self.0.toolsets.contains(&toolset)
    }
}

/// Opens Larder in another worktree of the repository, if the files that a call names are there.
/// A client can enter one in mid-conversation without telling its servers.
fn in_worktree_of(larder: &Larder, arguments: &Object) -> Option<Larder> {
    let named = arguments.get("files").or(arguments.get("file"))?;
    let paths = named
        .as_array()
        .map_or(std::slice::from_ref(named), Vec::as_slice);
    let mut paths = paths.iter().filter_map(|path| path.as_str());
    let settings = paths.find_map(|path| larder.settings().in_worktree_of(path.as_ref()))?;
    Some(crate::features::open_without_import(settings))
}

/// Runs on a thread of its own, where a panic becomes an error and so still gets a reply.
async fn isolated<T: Send + 'static>(
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let done = tokio::task::spawn_blocking(|| catch_panic(job)).await;
    done.unwrap_or(Err(Error::Cancelled))
}

/// Names the tools of Larder's own memory and search that destroy nothing and write nowhere else.
pub fn harmless_tools() -> Vec<&'static str> {
    let (mut tools, mut searches) = (memory::tools(), notes::tools());
    tools.retain(|tool| !tool.effect.is_destructive());
    searches.retain(|tool| tool.effect == Effect::Reads);
    tools
        .iter()
        .chain(&searches)
        .map(|tool| tool.name)
        .collect()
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
        let mut info = wire::ServerConfig::new(capabilities).with_server_info(
            wire::Implementation::new("larder", env!("CARGO_PKG_VERSION")),
        );
        info.instructions = self.instructions(None);
        info
    }

    async fn initialize(
        &self,
        request: wire::InitializeRequestParams,
        context: Context,
    ) -> Answer<wire::InitializeResult> {
        context.peer.set_peer_info(request.clone());
        let mut result = self.negotiate_initialize(&request)?;
        result.instructions = self.instructions(Some(&request.client_info));
        Ok(result)
    }

    async fn discover(&self, context: Context) -> Answer<wire::DiscoverResult> {
        let mut info = self.get_info();
        info.instructions = self.instructions(context.client_info().as_ref());
        let versions = self.supported_protocol_versions().into_owned();
        Ok(wire::DiscoverResult::from_server_info(versions, info))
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
                .map(|(_, tool)| describe(tool))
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
        if let Some(question) = self.settle_project_from_call(&call, &context) {
            return Ok(question.into());
        }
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
                .filter(|_| tool.effect.is_edit() && *toolset != Toolset::Notes),
            None => None,
        };
        let (shared, progress) = (Arc::clone(&self.0), Reporter::new(&context));
        let is_local = self.is_local();
        let job = move |larder: &Larder| {
            let tool = &shared.tools[index].1;
            if tool.waits_for_counts {
                larder.catch_up_counts();
            }
            let arguments = call.arguments.unwrap_or_default();
            let elsewhere = is_local.then(|| in_worktree_of(larder, &arguments));
            let elsewhere = elsewhere.flatten();
            let larder = elsewhere.as_ref().unwrap_or(larder);
            tool.call(larder, arguments, &progress)
        };
        let result = match self.work(&context, job).await {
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
        self.work(&context, job).await.map_err(protocol_error)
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
            self.work(&context, job).await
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

fn describe(tool: &Tool) -> wire::Tool {
    let hints = wire::ToolAnnotations::new().read_only(tool.effect == Effect::Reads);
    let hints = match tool.effect {
        Effect::Reads => hints,
        effect => hints
            .destructive(effect.is_destructive())
            .idempotent(!matches!(effect, Effect::Adds | Effect::Destroys)),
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
