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
        "PASSWORD=",
        "token",
        "\"",
        "\x1b[0m",
        "，",
        " mysql -p",
        "Cookie: a=",
        "; b=",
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

/// `~` stands for the value.
#[rstest]
#[case::variable("export DB_PASSWORD=~ && make", "password")]
#[case::joined_name("PGPASSWORD='~' psql", "password")]
#[case::qualified_name("SMTP_PASS_PROD=~", "password")]
#[case::yaml("db:\n  password: ~\n", "password")]
#[case::json(r#"{"clientSecret":"~","id":1}"#, "secret")]
#[case::json_in_a_string(r#"{\"password\": \"~\"}"#, "password")]
#[case::source(r#"config["api_key"] = "~";"#, "key")]
#[case::php("'password' => '~',", "password")]
#[case::properties("spring.datasource.password=~", "password")]
#[case::xml("<password>~</password>", "password")]
#[case::markdown("**Password:** `~`.", "password")]
#[case::connection_string("Server=db;User Id=sa;Password=~;Encrypt=true", "password")]
#[case::query("https://api.example.com/v1?access_token=~&page=2", "token")]
#[case::short_parameter("https://api.example.com/v1?api_key=~&v=2", "key")]
#[case::kubernetes("- name: DB_PASSWORD\n  value: ~\n", "password")]
#[case::task_definition(r#"{"name": "API_TOKEN", "value": "~"}"#, "token")]
#[case::table("| Password | ~ |", "password")]
#[case::abbreviation("GH_PAT=~", "token")]
#[case::any_key("MAPS_KEY=~", "key")]
#[case::bearer(r#"curl -H "Authorization: Bearer ~" https://example.com"#, "token")]
#[case::basic(r#"{"Proxy-Authorization": "Basic ~"}"#, "token")]
#[case::header("X-Api-Key: ~", "key")]
#[case::cookie("curl -H 'Cookie: lang=en; sid=~; theme=dark' localhost", "cookie")]
#[case::set_cookie("< set-cookie: connect.sid=~; Path=/; HttpOnly", "cookie")]
#[case::cookie_in_json(r#"{"Cookie": "JSESSIONID=~"}"#, "cookie")]
#[case::cookie_flag("curl --cookie 'session=~' localhost", "cookie")]
#[case::flag("mysql --password=~ shop", "password")]
#[case::flag_and_space("deploy --api-token ~ --yes", "token")]
#[case::short_flag("mysql -u app -p~ shop", "password")]
#[case::login("docker login -u ci -p ~ registry.example.com", "password")]
#[case::redis("redis-cli -h cache \\\n  -a ~ ping", "password")]
#[case::curl("curl -s -u ci:~ https://example.com", "password")]
#[case::argument("aws configure set aws_secret_access_key ~", "AWS secret key")]
#[case::sql("CREATE USER app IDENTIFIED BY '~';", "password")]
#[case::sentence("The staging password is ~.", "password")]
#[case::chinese("配置DB_PASSWORD=~，然后重启", "password")]
#[case::coloured("\x1b[1mAPI_TOKEN\x1b[0m=\x1b[32m~\x1b[0m", "token")]
fn a_labelled_secret_goes(#[case] frame: &str, #[case] kind: &str) {
    let values = [
        random(MIXED, 20),
        random(MIXED, 41),
        random("0123456789abcdef", 32),
    ];
    for value in values {
        let expected = frame.replace('~', &format!("[REDACTED: {kind}]"));
        assert_eq!(redacted(&frame.replace('~', &value)), expected);
        assert_eq!(redacted(&expected), expected);
    }
}

#[rstest]
fn a_password_that_a_person_chose_goes(
    #[values("DB_PASSWORD=~", "password: ~", "password = \"~\"", "--password ~ -v")] frame: &str,
    #[values("hunter2", "Summer2024!", "p@ssW0rd#1", "grüße99")] value: &str,
) {
    let expected = frame.replace('~', "[REDACTED: password]");
    assert_eq!(redacted(&frame.replace('~', value)), expected);
}

#[rstest]
fn a_plain_word_goes_where_it_is_no_variable(
    #[values(
        "DB_PASSWORD=~",
        "host=db password=~ port=1",
        "POSTGRES_PASSWORD: ~\n",
        r#"{"user": "app", "password": "~"}"#,
        "connect(password='~')",
        r#"The staging password is "~"."#
    )]
    frame: &str,
) {
    let expected = frame.replace('~', "[REDACTED: password]");
    assert_eq!(redacted(&frame.replace('~', "swordfish")), expected);
}

#[rstest]
#[case("first pass: 2024-11-02T10:00:00Z, tests pass: 120/120ok, OLDPWD=/tmp/x1 pwd: /srv/a2/v3")]
#[case("Cookie: lang=en-US; seen=2026-01-31T09:30:00Z; sid=<id>; layout=two-columns-wide")]
#[case(r#"The password is required, "password": "optional", a password "strength" meter"#)]
#[case("--password=FILE CI_SECRET=unset PASSWORD=env:DB_PASS COMPAT=x9v2k1m8q4z7")]
#[case("login(password=supplied, user=name) DB_PASSWORD: required in production")]
#[case("DB_PASSWORD=$DB_PASS TOKEN=${{ secrets.TOKEN }} API_KEY=$(cat key) SECRET=<secret>")]
#[case("CLIENT_SECRET=your-client-secret POSTGRES_PASSWORD=postgres API_KEY=sk-a1B2c3D4...")]
#[case("DB_PASSWORD_FILE=/run/secrets/db PWD=/home/ann/app SECRET=op://vault/db/password")]
#[case("password = os.environ['DB_PASSWORD']; password: Option<String>, token = self.token2")]
#[case("connect(password=password, api_key=settings.api_key_v2) password = get_pw2()")]
#[case("pub passphrase: CFStringRef, secret: db-login-v2, max_tokens=4096")]
#[case(
    "The password is hashed with argon2id, and the token is base64. All tests pass 3f9a1c2e7b41"
)]
#[case("Authorization: Bearer $TOKEN, or Authorization: Bearer <token>. Bearer tokens expire")]
#[case(
    "PublicKeyToken=b77a5c561934e089 next_page_token: 7Hq2Lm9Xw4Zr8Tb1Kp sort key: 9f8a7b6c5d4e3f2a1b"
)]
#[case("mysql -u app -p shop; docker login --password-stdin; mkdir -p build2024; ssh -p 2222 db")]
#[case("password: argon2id, secret: SHA-256, {password:!0,range:!0} opt --debug-pass=Arguments")]
#[case("docker://alpine:3.20.3@sha256:9f8a7b6c oci://app:v2@sha512:9f8a7b6c")]
#[case("本地服务在http://localhost:3000，有问题请联系ops@example.com")]
#[case("見てhttp://localhost:3000またはops@example.com http://example.com担当:ops@example.com")]
#[case("<http://localhost:3000>,ops@example.com (http://example.com)mail:ops@example.com")]
#[case("http://localhost:3000—ops@example.com http://localhost:3000#ann@example.com")]
fn what_only_looks_like_a_secret_stays(#[case] text: &str) {
    assert_eq!(redacted(text), text);
}

#[rstest]
fn a_token_goes_despite_colour_codes(#[values("\x1b", "\\u001b", "\\033")] escape: &str) {
    let body = random(MIXED, 36);
    for coloured in ["log^[32mghp_~^[0m", "log ^[01;31m^[Kghp_^[m^[K~ end"] {
        let text = redacted(&coloured.replace('^', escape).replace('~', &body));
        assert!(
            text.contains("[REDACTED: GitHub token]") && !text.contains(&body[..8]),
            "{text}"
        );
    }
}

#[rstest]
fn a_url_password_goes_whatever_its_punctuation(
    #[values("abcdef#ghijkl", "what?ever", "p@ss#word", "1234#abcd")] password: &str,
) {
    assert_eq!(
        redacted(&url(&format!("app:{password}"))),
        url("app:[REDACTED: URL password]")
    );
}

#[test]
fn no_cookie_of_several_stays() {
    let text = format!(
        "Cookie: a={}; lang=en; b={}\nkept",
        random(MIXED, 24),
        random(MIXED, 30)
    );
    assert_eq!(redacted(&text), "Cookie: a=[REDACTED: cookie]\nkept");
}

#[test]
fn a_telegram_bot_keeps_its_number() {
    let url = |secret: &str| format!("https://api.telegram.org/bot7013459826:{secret}/sendMessage");
    let token = format!("AA{}", random(MIXED, 33));
    assert_eq!(
        redacted(&url(&token)),
        url("[REDACTED: Telegram bot token]")
    );
}

#[test]
fn a_token_goes_despite_the_backslashes_of_markdown() {
    let text = format!(
        "Use sk-proj-{}\\_-{}.",
        random(MIXED, 40),
        random(MIXED, 20)
    );
    assert_eq!(redacted(&text), "Use [REDACTED: OpenAI key].");
}
