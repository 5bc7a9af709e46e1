use std::io::IsTerminal;
use std::process::ExitCode;

use serde_json::json;

use super::{Invocation, output};
use crate::error::Result;
use crate::mcp::Server;
use crate::mcp::http::Endpoint;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Serve streamable HTTP at this port or HOST:PORT [default: 127.0.0.1:7464].
    /// Any address but loopback needs LARDER_HTTP_TOKEN
    #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = "")]
    http: Option<String>,
}

impl Args {
    /// Without `--http`, `larder serve` serves on stdio.
    pub fn is_wanted(&self) -> bool {
        self.http.is_some()
    }
}

pub fn run(args: Args, invocation: &Invocation) -> Result<ExitCode> {
    let settings = invocation.settings()?.for_remote_clients();
    let endpoint = Endpoint::bind(&args.http.unwrap_or_default(), &settings.http)?;
    let server = Server::for_many_clients(settings);
    invocation.show(&json!({"url": endpoint.url}), |_| endpoint.url.clone())?;
    if std::io::stderr().is_terminal() {
        output::remark("Serving MCP at this URL; Ctrl-C stops.");
    }
    endpoint.serve(&server)?;
    Ok(ExitCode::SUCCESS)
}
