//! Tokens that their issuers made recognisable: a fixed prefix, then a long random body.

use std::ops::Range;

use super::{Secret, placeholder, run_length};

/// The characters that may follow a prefix.
#[derive(Clone, Copy)]
enum Alphabet {
    Capitals,
    Alphanumeric,
    UrlSafe,
    Dotted,
    Path,
}

impl Alphabet {
    fn holds(self, byte: u8) -> bool {
        let punctuation: &[u8] = match self {
            Self::Capitals => return byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Self::Alphanumeric => b"",
            Self::UrlSafe => b"-_",
            Self::Dotted => b"-_.",
            Self::Path => b"/",
        };
        byte.is_ascii_alphanumeric() || punctuation.contains(&byte)
    }
}

struct Rule {
    kind: &'static str,
    prefixes: &'static [&'static str],
    alphabet: Alphabet,
    body: Range<usize>,
}

const fn rule(
    kind: &'static str,
    prefixes: &'static [&'static str],
    alphabet: Alphabet,
    body: Range<usize>,
) -> Rule {
    Rule {
        kind,
        prefixes,
        alphabet,
        body,
    }
}

const ANY: usize = usize::MAX;
const JWT: &str = "JSON web token";

/// The first rule that fits wins, so a longer prefix stands before a shorter one.
#[rustfmt::skip]
const RULES: &[Rule] = {
    use Alphabet::{Alphanumeric, Capitals, Dotted, Path, UrlSafe};
    &[
        rule("AWS access key", &["AKIA", "ASIA"], Capitals, 16..17),
        rule("Google API key", &["AIza"], UrlSafe, 35..40),
        rule("Google OAuth secret", &["GOCSPX-"], UrlSafe, 24..ANY),
        rule("Google OAuth token", &["ya29."], Dotted, 30..ANY),
        rule("DigitalOcean token", &["dop_v1_", "doo_v1_", "dor_v1_"], Alphanumeric, 64..ANY),
        rule("GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], Alphanumeric, 30..ANY),
        rule("GitHub token", &["github_pat_"], UrlSafe, 40..ANY),
        rule("GitLab token", &["glpat-", "gldt-", "glrt-", "glptt-", "gloas-", "glcbt-"], Dotted, 20..ANY),
        rule("Atlassian token", &["ATATT3", "ATCTT3", "ATBB"], UrlSafe, 28..ANY),
        rule("npm token", &["npm_"], Alphanumeric, 36..ANY),
        rule("PyPI token", &["pypi-Ag"], UrlSafe, 50..ANY),
        rule("Docker token", &["dckr_pat_", "dckr_oat_"], UrlSafe, 24..ANY),
        rule("Hugging Face token", &["hf_"], Alphanumeric, 34..41),
        rule("Anthropic key", &["sk-ant-"], UrlSafe, 32..ANY),
        rule("OpenAI key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], UrlSafe, 32..ANY),
        rule("API key", &["sk-or-v1-", "sk-", "gsk_", "xai-"], Alphanumeric, 32..ANY),
        rule("Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-"], UrlSafe, 20..ANY),
        rule("Slack webhook", &["hooks.slack.com/services/"], Path, 40..ANY),
        rule("Stripe key", &["sk_live_", "rk_live_", "sk_test_", "rk_test_", "whsec_"], Alphanumeric, 20..ANY),
        rule("SendGrid key", &["SG."], Dotted, 60..80),
        rule("Shopify token", &["shpat_", "shpss_", "shpca_"], Alphanumeric, 32..ANY),
        rule("Tailscale key", &["tskey-"], UrlSafe, 30..ANY),
        rule("Vault token", &["hvs.", "hvb."], UrlSafe, 24..ANY),
        rule("private key", &["AGE-SECRET-KEY-1"], Capitals, 58..ANY),
        rule(JWT, &["eyJ"], Dotted, 40..ANY),
    ]
};

/// A bit for each pair of bytes that some prefix starts with, made at compile time.
static OPENINGS: [u128; 128] = {
    let mut table = [0; 128];
    let mut r = 0;
    while r < RULES.len() {
        let mut p = 0;
        while p < RULES[r].prefixes.len() {
            let prefix = RULES[r].prefixes[p].as_bytes();
            table[prefix[0] as usize] |= 1 << prefix[1];
            p += 1;
        }
        r += 1;
    }
    table
};

/// Bounds the work at one place, which keeps the scan linear. No issuer's tokens come near it.
const MAX_BODY: usize = 8192;

#[inline]
pub(super) fn may_start(first: u8, second: u8) -> bool {
    (first | second).is_ascii() && OPENINGS[usize::from(first)] >> second & 1 == 1
}

/// The token that starts at `start`, if one does.
pub(super) fn at(text: &[u8], start: usize) -> Option<Secret> {
    if !starts_word(&text[..start]) {
        return None;
    }
    RULES.iter().find_map(|rule| {
        // Most words fail at their first byte, which is cheaper than a call to compare slices.
        let opens = |prefix: &[u8]| prefix[0] == text[start] && text[start..].starts_with(prefix);
        let prefix = rule
            .prefixes
            .iter()
            .find(|prefix| opens(prefix.as_bytes()))?;
        let body = body_of(rule, &text[start + prefix.len()..])?;
        Some(Secret {
            kind: rule.kind,
            range: start..start + prefix.len() + body.len(),
        })
    })
}

fn body_of<'t>(rule: &Rule, rest: &'t [u8]) -> Option<&'t [u8]> {
    let window = &rest[..rest.len().min(rule.body.end).min(MAX_BODY)];
    let mut body = &window[..run_length(window, |byte| rule.alphabet.holds(byte))];
    // A full stop after a token ends the sentence.
    while let [shorter @ .., b'.'] = body {
        body = shorter;
    }
    let ends_word =
        !rest.get(body.len()).is_some_and(u8::is_ascii_alphanumeric) || body.len() == MAX_BODY;
    let fits = rule.body.contains(&body.len())
        && ends_word
        && (rule.kind != JWT || is_signed_jwt(body))
        && !placeholder::is_token(body);
    fits.then_some(body)
}

/// Any JSON in Base64 starts with `eyJ`; only a header, claims and a signature are a credential.
fn is_signed_jwt(body: &[u8]) -> bool {
    let mut parts = body.split(|&byte| byte == b'.').skip(1);
    parts.next().is_some_and(|claims| claims.starts_with(b"ey"))
        && parts.next().is_some_and(|signature| signature.len() >= 16)
}

/// In logs and JSON a token also follows an escape such as `\n` or `%3D`.
fn starts_word(before: &[u8]) -> bool {
    match before {
        [] | [.., b'\\', b'n' | b'r' | b't'] => true,
        [.., b'%', high, low] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}
