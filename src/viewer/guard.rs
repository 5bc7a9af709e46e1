//! Who may ask, and what a browser may do with the answer.
//!
//! Any web page can send requests to a loopback port, and any local user can connect to one. The
//! Host check stops DNS rebinding, the Origin check other pages, and the token other users. There is
//! no cookie, since browsers send those to every port of a host.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

use super::reply::Refusal;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const HEADERS: [(&str, &str); 7] = [
    ("content-security-policy", POLICY),
    ("cache-control", "no-store"),
    // The token is in the page's address.
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("x-dns-prefetch-control", "off"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

pub struct Guard {
    port: u16,
    token: String,
}

impl Guard {
    pub fn new(port: u16) -> Self {
        // 122 bits from the system's generator.
        let token = uuid::Uuid::new_v4().simple().to_string();
        Self { port, token }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    fn admit(&self, request: &Request) -> Result<(), Refusal> {
        let value = |name| Some(request.headers().get(name)?.to_str().unwrap_or_default());
        let Some(host) = value(header::HOST).filter(|host| self.is_own(host)) else {
            return Err(Refusal::new(
                StatusCode::FORBIDDEN,
                "the viewer answers only to 127.0.0.1 and localhost. Open the address that `larder ui` printed",
            ));
        };
        if value(header::ORIGIN).is_some_and(|origin| origin.strip_prefix("http://") != Some(host))
        {
            return Err(Refusal::new(
                StatusCode::FORBIDDEN,
                "the viewer takes no requests from other pages",
            ));
        }
        // Scripts and styles are the same for everyone, and a browser asks for them without the token.
        if request.uri().path().starts_with("/assets/") {
            return Ok(());
        }
        let in_header =
            value(header::AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer "));
        let mut parameters = request.uri().query().unwrap_or_default().split('&');
        let given = in_header.or_else(|| parameters.find_map(|pair| pair.strip_prefix("token=")));
        if bool::from(
            given
                .unwrap_or_default()
                .as_bytes()
                .ct_eq(self.token.as_bytes()),
        ) {
            return Ok(());
        }
        Err(Refusal::new(
            StatusCode::UNAUTHORIZED,
            "the token is missing or from an earlier run. Open the whole address that `larder ui` printed",
        ))
    }

    fn is_own(&self, host: &str) -> bool {
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost"))
            && port.parse() == Ok(self.port)
    }
}

pub async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.admit(&request) {
        Ok(()) => next.run(request).await,
        Err(refusal) if request.uri().path() == "/" => refusal.into_plain_text(),
        Err(refusal) => refusal.into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(
            HeaderName::from_static(name),
            HeaderValue::from_static(value),
        );
    }
    response
}
