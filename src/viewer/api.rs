//! The routes under `/api/`. Each decodes a request, calls one method of `Larder` and sends JSON.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::rejection::{BytesRejection, QueryRejection};
use axum::extract::{DefaultBodyLimit, Query, State};
use axum::http::StatusCode;
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::browse::{Detail, DetailRequest};
use super::markdown;
use super::reply::Refusal;
use crate::app::Larder;
use crate::app::get::{GetReply, GetRequest};
use crate::app::review::{KnownWords, ReviewRequest};
use crate::error::Result;

/// A request may be as large as a message of the protocol.
const MAX_BODY_BYTES: usize = 16 << 20;

type Route = MethodRouter<Arc<Larder>>;

trait Method<Q, R>: Fn(&Larder, Q) -> Result<R> + Clone + Send + Sync + 'static {}

impl<Q, R, F: Fn(&Larder, Q) -> Result<R> + Clone + Send + Sync + 'static> Method<Q, R> for F {}

pub fn routes() -> Router<Arc<Larder>> {
    let known = Arc::new(KnownWords::default());
    let review = move |larder: &Larder, request: ReviewRequest| larder.review(request, &known);
    let overview = |larder: &Larder, _: NoArguments| larder.overview();
    Router::new()
        .route("/api/overview", read(overview))
        .route("/api/search", read(Larder::rows))
        .route("/api/list", read(Larder::rows))
        .route("/api/memory", read(memory))
        .route("/api/note", read(note))
        .route("/api/history", read(Larder::older_changes))
        .route("/api/graph", read(Larder::graph))
        .route("/api/review", read(review))
        .route("/api/preview", change(preview))
        .route("/api/write", change(Larder::write))
        .route("/api/delete", change(Larder::delete))
        .route("/api/restore", change(Larder::restore))
        .route("/api/relate", change(Larder::relate))
        .route("/api/touch", change(Larder::touch))
        .route("/api/promote", change(Larder::promote_memory))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
}

#[derive(Deserialize)]
struct NoArguments {}

#[derive(Serialize)]
struct WithHtml<T> {
    #[serde(flatten)]
    item: T,
    html: String,
}

#[derive(Serialize, Deserialize)]
struct Preview {
    #[serde(skip_serializing)]
    content: String,
}

fn memory(larder: &Larder, request: DetailRequest) -> Result<WithHtml<Detail>> {
    let item = larder.detail(request)?;
    let fields = &item.memory.fields;
    Ok(WithHtml {
        html: markdown::to_html(&fields.content, &fields.shown_title()),
        item,
    })
}

fn note(larder: &Larder, request: GetRequest) -> Result<WithHtml<GetReply>> {
    let item = larder.peek(request)?;
    let html = match &item {
        GetReply::Note(note) => markdown::to_html(&note.content, &note.title),
        GetReply::Memory(memory) => markdown::to_html(&memory.fields.content, ""),
    };
    Ok(WithHtml { item, html })
}

fn preview(_: &Larder, draft: Preview) -> Result<WithHtml<Preview>> {
    Ok(WithHtml {
        html: markdown::to_html(&draft.content, ""),
        item: draft,
    })
}

fn read<Q, R>(method: impl Method<Q, R>) -> Route
where
    Q: DeserializeOwned + Send + 'static,
    R: Serialize + Send + 'static,
{
    get(
        move |State(larder), query: Result<Query<Q>, QueryRejection>| async move {
            let Query(request) =
                query.map_err(|error| Refusal::new(error.status(), error.body_text()))?;
            call(larder, method, request).await
        },
    )
}

fn change<Q, R>(method: impl Method<Q, R>) -> Route
where
    Q: DeserializeOwned + Send + 'static,
    R: Serialize + Send + 'static,
{
    post(
        move |State(larder), body: Result<Bytes, BytesRejection>| async move {
            let body = body.map_err(|error| Refusal::new(error.status(), error.body_text()))?;
            let Json(request) = Json::from_bytes(&body)
                .map_err(|error| Refusal::new(StatusCode::BAD_REQUEST, error.body_text()))?;
            call(larder, method, request).await
        },
    )
}

/// The core is synchronous, so it runs off the thread that serves.
async fn call<Q: Send + 'static, R: Send + 'static>(
    larder: Arc<Larder>,
    method: impl Method<Q, R>,
    request: Q,
) -> Result<Json<R>, Refusal> {
    let done = tokio::task::spawn_blocking(move || method(&larder, request)).await;
    let result =
        done.map_err(|error| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?;
    Ok(Json(result?))
}
