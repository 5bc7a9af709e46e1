//! Passwords in URLs: `scheme://user:password@host` and `?password=…`.

use super::{Secret, placeholder, run_length, starts_with_folded, tokens};

const KIND: &str = "URL password";

/// Bounds the work for one URL, which keeps the scan linear.
const MAX_URL: usize = 1024;

/// The password before the host, in the URL whose `://` is at `colon`.
pub(super) fn userinfo_password(text: &[u8], colon: usize) -> Option<Secret> {
    if !text[colon..].starts_with(b"://") || !text[..colon].last()?.is_ascii_alphanumeric() {
        return None;
    }
    let start = colon + "://".len();
    let url = up_to_end_of_url(&text[start..]);
    let authority = &url[..run_length(url, |byte| !b"/?#".contains(&byte))];
    let user = &authority[..authority.iter().position(|&byte| byte == b':')?];
    // The colons of an IPv6 address.
    if user.contains(&b'[') && !user.contains(&b']') {
        return None;
    }
    // A token as the user name, `TOKEN:x-oauth-basic@`, is the secret, and is found next.
    if (start..start + user.len()).any(|at| tokens::at(text, at).is_some()) {
        return None;
    }
    let from = user.len() + 1;
    let to = match authority.iter().rposition(|&byte| byte == b'@') {
        Some(at) => at,
        None => from + unescaped_password(&url[from..])?,
    };
    let password = url.get(from..to)?;
    // `postgres:postgres` and `guest:guest` are published defaults.
    let is_secret = password != user
        && !placeholder::is_password(password)
        && !is_port_then_list(password)
        && to + 1 < url.len();
    is_secret.then(|| Secret {
        kind: KIND,
        range: start + from..start + to,
    })
}

/// The length of a password that was pasted with a raw `/`, `?` or `#` in it. The same shape is a
/// port followed by a path with an `@`, so this asks for the look of a generated password.
fn unescaped_password(rest: &[u8]) -> Option<usize> {
    let password = &rest[..rest.iter().position(|&byte| byte == b'@')?];
    let port = &password[..run_length(password, |byte| !b"/?#".contains(&byte))];
    let is_port = port.iter().all(u8::is_ascii_digit)
        || port.eq_ignore_ascii_case(b"port")
        || placeholder::is_template(port);
    let generated =
        password.iter().any(u8::is_ascii_digit) && password.iter().any(u8::is_ascii_uppercase);
    (generated && !is_port && !password.ends_with(b"/")).then_some(password.len())
}

/// `http://host:8080,ann@example.org` in a table is a port and the next cell.
fn is_port_then_list(password: &[u8]) -> bool {
    let digits = run_length(password, |byte| byte.is_ascii_digit());
    (2..=5).contains(&digits)
        && password
            .get(digits)
            .is_some_and(|byte| b",;|)".contains(byte))
}

/// The value of a URL's `password` parameter, whose `=` is at `equals`.
pub(super) fn parameter_password(text: &[u8], equals: usize) -> Option<Secret> {
    let name = equals.checked_sub("password".len())?;
    if !starts_with_folded(&text[name..], "password") || !b"?&;".contains(text[..name].last()?) {
        return None;
    }
    let before = &text[name.saturating_sub(MAX_URL)..name];
    let url = before.rsplit(u8::is_ascii_whitespace).next()?;
    if !url.windows(3).any(|window| window == b"://") {
        return None;
    }
    let rest = up_to_end_of_url(&text[equals + 1..]);
    let mut password = &rest[..run_length(rest, |byte| !b"&;'".contains(&byte))];
    while let [shorter @ .., b'.' | b',' | b')'] = password {
        password = shorter;
    }
    (!placeholder::is_password(password)).then(|| Secret {
        kind: KIND,
        range: equals + 1..equals + 1 + password.len(),
    })
}

fn up_to_end_of_url(text: &[u8]) -> &[u8] {
    let window = &text[..text.len().min(MAX_URL)];
    let mut end = run_length(window, |byte| byte > b' ' && !b"\"`\\".contains(&byte));
    // The bound must not fall inside a character.
    while end > 0 && text.get(end).is_some_and(|byte| byte & 0xC0 == 0x80) {
        end -= 1;
    }
    &text[..end]
}
