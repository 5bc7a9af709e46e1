//! Every value that looks like a secret is put together here, so that none is in the repository.

use rstest::rstest;

use super::redact;

const MIXED: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

fn random(alphabet: &str, length: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(length as u64);
    (0..length)
        .map(|_| {
            rng.choice(alphabet.as_bytes())
                .map_or('?', |&byte| byte.into())
        })
        .collect()
}

fn redacted(text: &str) -> String {
    redact(text).map_or_else(|| text.to_owned(), |redacted| redacted.text)
}

fn armour(edge: &str, label: &str) -> String {
    format!("-----{edge} {label}-----")
}

fn url(userinfo: &str) -> String {
    format!("postgres:{}{userinfo}@db.internal:5432/app", "//")
}

#[rstest]
#[case("ghp_", 36, "GitHub token")]
#[case("github_pat_", 82, "GitHub token")]
#[case("glpat-", 20, "GitLab token")]
#[case("AIza", 35, "Google API key")]
#[case("sk-ant-api03-", 95, "Anthropic key")]
#[case("sk-proj-", 120, "OpenAI key")]
#[case("sk-", 48, "API key")]
#[case("xoxb-1234-5678-", 24, "Slack token")]
#[case("sk_live_", 24, "Stripe key")]
#[case("npm_", 36, "npm token")]
#[case("hf_", 34, "Hugging Face token")]
fn a_token_goes_wherever_it_stands(
    #[case] prefix: &str,
    #[case] length: usize,
    #[case] kind: &str,
) {
    let token = format!("{prefix}{}", random(MIXED, length));
    for frame in [
        "@",
        "use @.",
        "TOKEN=@\n",
        "\"@\"",
        "`@`",
        "令牌@です",
        "a\\n@",
        "?t%3D@&b",
        "https://@:x-oauth-basic\u{40}",
    ] {
        let marker = format!("[REDACTED: {kind}]");
        assert_eq!(
            redacted(&frame.replacen('@', &token, 1)),
            frame.replacen('@', &marker, 1)
        );
    }
}

#[test]
fn both_halves_of_an_aws_key_go() {
    let (id, key) = (
        random("ABCDEFGHJKLMNPQRSTUVWYZ234567", 16),
        random(MIXED, 38),
    );
    for name in [
        "aws_secret_access_key = ",
        "\"SecretAccessKey\": \"",
        "**Secret access key**: `",
    ] {
        let found = redact(&format!("AKIA{id} {name}{key}/+ AKIA{id}")).unwrap();
        assert_eq!(
            found.text,
            format!(
                "[REDACTED: AWS access key] {name}[REDACTED: AWS secret key] [REDACTED: AWS access key]"
            )
        );
        assert_eq!(found.kinds, ["AWS access key", "AWS secret key"]);
    }
}

#[test]
fn only_a_signed_web_token_goes() {
    let [header, claims, signature] = [30, 60, 43].map(|length| random(MIXED, length));
    assert_eq!(
        redacted(&format!("Bearer eyJ{header}.eyJ{claims}.{signature}")),
        "Bearer [REDACTED: JSON web token]"
    );
    assert!(
        redact(&format!(
            "sourceMappingURL=data:application/json;base64,eyJ{claims}"
        ))
        .is_none()
    );
}

#[rstest]
fn a_private_key_goes_whole(
    #[values(
        "PRIVATE KEY",
        "RSA PRIVATE KEY",
        "OPENSSH PRIVATE KEY",
        "PGP PRIVATE KEY BLOCK"
    )]
    label: &str,
    #[values(
        "\n",
        "\r\n",
        "\\n",
        " ",
        "\n    ",
        "\n> ",
        "\\n\"\n  \"",
        "\n// ",
        "\n-",
        "\n    12\t",
        "\n12:01:07 INFO ",
        "\\n\" +\n  \""
    )]
    between: &str,
) {
    let lines = [
        armour("BEGIN", label),
        random(MIXED, 64),
        random(MIXED, 63),
        "Zg==".into(),
        armour("END", label),
    ];
    assert_eq!(
        redacted(&format!("key: {} kept", lines.join(between))),
        "key: [REDACTED: private key] kept"
    );
}

#[test]
fn an_encrypted_or_cut_off_key_goes_and_the_words_after_it_stay() {
    let (begin, line) = (armour("BEGIN", "RSA PRIVATE KEY"), random(MIXED, 64));
    let text = format!(
        "{begin}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0F\n\n{line}\n{line}\n\nAsk Ops about internationalisation"
    );
    assert_eq!(
        redacted(&text),
        "[REDACTED: private key]\n\nAsk Ops about internationalisation"
    );
}

#[test]
fn what_is_only_near_a_private_key_stays() {
    let (begin, end) = (armour("BEGIN", "PRIVATE KEY"), armour("END", "PRIVATE KEY"));
    let line = random(MIXED, 64);
    for text in [
        format!("The file starts with {begin} and ends with {end}."),
        format!("{begin}\n...\n{end}"),
        format!("{begin}\n<your key here>\n{end}"),
        format!("{begin} means that you call PKCS8EncodedKeySpec on it"),
        format!(
            "{}\n{line}\n{}",
            armour("BEGIN", "CERTIFICATE"),
            armour("END", "CERTIFICATE")
        ),
        format!(
            "{}\n{line}\n{}",
            armour("BEGIN", "PUBLIC KEY"),
            armour("END", "PUBLIC KEY")
        ),
    ] {
        assert_eq!(redacted(&text), text);
    }
}

#[rstest]
fn only_the_password_leaves_a_url(
    #[values("app", "", "ann@corp")] user: &str,
    #[values(
        "hunter2",
        "p@ss:w0rd",
        "Tr0ub4dor%263",
        "$3cr3t!",
        "grüße-99",
        "correcthorse"
    )]
    password: &str,
) {
    assert_eq!(
        redacted(&url(&format!("{user}:{password}"))),
        url(&format!("{user}:[REDACTED: URL password]"))
    );
}

#[test]
fn a_password_with_a_slash_or_in_a_parameter_goes() {
    assert_eq!(
        redacted(&url("app:kQ9/zT4#w")),
        url("app:[REDACTED: URL password]")
    );
    let jdbc = |password| format!("jdbc:mysql://db/app?user=app&password={password}&ssl=true");
    assert_eq!(redacted(&jdbc("hunter2")), jdbc("[REDACTED: URL password]"));
}

#[rstest]
fn a_stand_in_for_a_password_stays(
    #[values(
        "password",
        "PASSWORD",
        "pass",
        "${DB_PASS}",
        "$DB_PASS",
        "<password>",
        "{}",
        "{{pw}}",
        "%s",
        "****",
        "xxxx",
        "my_password",
        "YOUR_PW_GOES_HERE",
        "app"
    )]
    password: &str,
) {
    assert!(redact(&url(&format!("app:{password}"))).is_none());
}

#[test]
fn ordinary_text_stays() {
    let hex = |length| random("0123456789abcdef", length);
    for text in [
        format!(
            "commit {} sha256:{} {}",
            hex(40),
            hex(64),
            uuid::Uuid::from_u128(7 << 100)
        ),
        format!("ghp_{} sk-{}", "x".repeat(36), "X".repeat(48)),
        format!("AKIA{}", "IOSFODNN7EXAMPLE"),
        format!("glpat-{}", "your-token-goes-here-please"),
        format!("task-{} ASIAPACIFIC", hex(40)),
        format!("integrity sha512-{}==", random(MIXED, 86)),
        "let password = read_password(); aws_secret_access_key = os.environ[name]".into(),
        "http://localhost:5173/@vite/client http://localhost:${PORT}/A1@b http://[::1]:80/A1@b"
            .into(),
        "ssh://git@github.com:22/org/repo.git@v1 https://host:8080,ann@example.org".into(),
        "docker://registry:5000/app@sha256 npm_config_registry hf_hub_download sk-learn".into(),
    ] {
        assert_eq!(redacted(&text), text);
    }
}

#[test]
fn any_mixture_is_screened_once_and_for_all() {
    let (token, line) = (format!("ghp_{}", random(MIXED, 36)), random(MIXED, 64));
    let (begin, end) = (armour("BEGIN", "PRIVATE KEY"), armour("END", "PRIVATE KEY"));
    let long = "é".repeat(600);
    let spaced = format!(" {token} ");
    let pieces = [
        &spaced,
        &line,
        &begin,
        &end,
        &long,
        "a://",
        "u",
        ":",
        "@",
        "/",
        "?password=",
        "hunter2",
        " ",
        "\n",
        "\\",
        "n",
        "é",
        "Comment:",
        "AccountKey=",
        "[",
    ];
    let mut rng = fastrand::Rng::with_seed(8);
    for _ in 0..5000 {
        let text: String = (0..rng.usize(..14))
            .map(|_| pieces[rng.usize(..pieces.len())])
            .collect();
        let once = redacted(&text);
        assert!(!once.contains(&token), "{text}");
        assert_eq!(redacted(&once), once, "{text}");
    }
}
