//! What a query finds, with the index and without it.

mod filters;
mod growth;
mod hints;
mod ranking;

use rstest::rstest;
use serde_json::json;

use crate::harness::{Client, Sandbox, assert_fields, assert_mentions, column};

/// A server whose store holds `wanted` amid `others`, and the id of `wanted`.
fn among(sandbox: &Sandbox, wanted: &str, others: &[&str]) -> (Client, String) {
    let mut server = sandbox.serve(&[]);
    let (before, after) = others.split_at(others.len() / 2);
    before
        .iter()
        .for_each(|text| drop(server.write_memory(*text)));
    let id = server.write_memory(wanted);
    after
        .iter()
        .for_each(|text| drop(server.write_memory(*text)));
    (server, id)
}

fn with_fts(switch: &str) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("LARDER_FTS", switch);
    sandbox
}

const EVERYDAY: [&str; 4] = [
    "Lunch is at noon and the canteen is on the second floor",
    "What we do when it rains is up to you",
    "The printer needs more paper",
    "今天的天气很好",
];

#[rstest]
// Gentleman-Programming/engram#940.
#[case::question(
    "how large is the connection pool that we use in production?",
    "Postgres connection pool: 20"
)]
#[case::plural("timeouts", "Set the timeout to 30 s")]
#[case::tense("deploying", "We deployed on Friday")]
#[case::camel_case("user id", "Call getUserById first")]
#[case::snake_case("user id", "The column user_id is indexed")]
#[case::from_camel_case("getUserById", "To get a user by id, ask the cache")]
#[case::from_snake_case("user_id", "Each user has an id")]
#[case::across_styles("max_retry_count", "Raise maxRetryCount")]
#[case::acronym("http server", "See HTTPServerError")]
#[case::identifier_in_lower_case("getuserbyid", "Call getUserById first")]
#[case::file_name("main.rs", "It starts in src/main.rs")]
#[case::dash_excludes_nothing("rm -rf", "Never rm -rf the volume")]
// spences10/ccrecall#29.
#[case::apostrophe("don't use agents", "Don’t use agents for this")]
#[case::only_stop_words("to be or not to be", "To be or not to be")]
#[case::prefix("migr*", "Run the migrations")]
#[case::prefix_past_the_stem("migratio*", "Run the migrations")]
#[case::upper_case("MÖTE", "Ett möte i morgon")]
#[case::decomposed_query("mo\u{308}te", "Ett MÖTE i morgon")]
#[case::decomposed_text("möte", "Ett mo\u{308}te i morgon")]
#[case::accent("cafe", "Meet at the café")]
#[case::cyrillic("ЖУРНАЛ", "Читай журнал ошибок")]
#[case::greek("οδος", "Η ΟΔΌΣ είναι κλειστή")]
#[case::sharp_s("STRASSE", "Die Straße ist zu")]
#[case::turkish("istanbul", "İSTANBUL ofisi")]
#[case::hindi("किताब", "यह किताब अच्छी है")]
#[case::chinese_pair("连接", "数据库连接池已满")]
#[case::chinese_single("池", "数据库连接池已满")]
#[case::chinese_last("满", "数据库连接池已满")]
#[case::chinese_question("为什么连接池会满", "数据库连接池已满")]
#[case::chinese_beside_latin("缓存", "使用Redis缓存会话")]
#[case::latin_beside_chinese("redis", "使用Redis缓存会话")]
#[case::japanese("設定", "サーバーの設定を変更した")]
#[case::katakana("サーバー", "本番サーバーの設定を変更した")]
#[case::korean("연결", "데이터베이스연결이 끊어졌다")]
#[case::emoji("🚀", "Shipped 🚀 today")]
#[case::part_of_a_word("kube", "We run on Kubernetes")]
#[case::middle_of_a_word("gres", "We store it in PostgreSQL")]
fn a_query_finds_what_was_meant(#[case] query: &str, #[case] wanted: &str) {
    for fts in ["on", "off"] {
        let sandbox = with_fts(fts);
        let (mut server, id) = among(&sandbox, wanted, &EVERYDAY);
        assert_eq!(
            server.search_ids(query).first(),
            Some(&id),
            "with FTS {fts}"
        );
    }
}

#[rstest]
#[case::doubled_letter("postgress", "We store it in Postgres")]
#[case::lost_letter("kuberntes", "We run on Kubernetes")]
#[case::swapped_letters("databsae", "Back up the database nightly")]
#[case::first_letter("cubernetes", "We run on Kubernetes")]
#[case::in_a_question("where is the kuberntes config", "We run on Kubernetes")]
fn a_typo_is_forgiven(#[case] query: &str, #[case] wanted: &str) {
    let sandbox = Sandbox::new();
    let (mut server, id) = among(&sandbox, wanted, &EVERYDAY);
    assert_eq!(server.search_ids(query), [id]);
}

#[rstest]
#[case::russian_case("базу", "Резервная копия базы делается ночью")]
#[case::russian_lost_vowel("ошибок", "Журнал: ошибки платежей")]
#[case::russian_adjective("тестовый", "Адрес тестового стенда")]
#[case::arabic_article("خادم", "أعد تشغيل الخادم")]
#[case::persian_letters("کتابی", "هذا كتابي")]
#[case::arabic_digits("8080", "المنفذ ٨٠٨٠")]
#[case::hebrew_prefix("מחשב", "הקובץ נמצא במחשב")]
#[case::hindi_dot_and_plural("फाइल", "फ़ाइलों को रखें")]
#[case::greek("σφάλματα", "Το αρχείο σφαλμάτων")]
#[case::turkish_endings("sunucudan", "Sunucu her gece kapanır")]
#[case::spanish_endings("¿Cómo se ejecuta una copia?", "Lo ejecutamos los viernes")]
fn other_forms_are_found_in_other_languages(#[case] query: &str, #[case] wanted: &str) {
    let sandbox = Sandbox::new();
    let (mut server, id) = among(&sandbox, wanted, &EVERYDAY);
    assert_eq!(server.search_ids(query), [id]);
}

#[rstest]
#[case(
    "Wo ist der Drucker und das Papier?",
    "Das ist nicht mit der Version kompatibel"
)]
#[case("Arregla el error de la cabecera", "El despliegue de la tarde")]
#[case("Как это настроить, если надо?", "Это не работает, если кэш очищен")]
#[case("ボタンを変更してください", "ログは削除してください")]
fn grammar_words_find_nothing_in_other_languages(#[case] query: &str, #[case] other: &str) {
    let sandbox = Sandbox::new();
    let (mut server, _) = among(&sandbox, other, &[]);
    assert_eq!(server.search_ids(query), [""; 0]);
}

#[test]
fn a_compound_is_found_after_the_word_itself() {
    let sandbox = Sandbox::new();
    let (mut server, compound) = among(&sandbox, "Der Datenbankverbindungspool", &EVERYDAY);
    let bare = server.write_memory("Die Datenbank wird jede Nacht gesichert");
    assert_eq!(server.search_ids("Datenbank"), [bare, compound]);
}

#[test]
fn an_index_from_a_newer_version_is_left_alone() {
    let sandbox = Sandbox::new();
    let (mut server, old) = among(&sandbox, "The host is heron", &[]);
    let store = rusqlite::Connection::open(sandbox.store()).unwrap();
    let raise = "UPDATE meta SET value = 999 WHERE key = 'index_version'";
    assert_eq!(store.execute(raise, []), Ok(1));

    let new = server.write_memory("A second heron");
    let found = server.call("memory_search", json!({"query": "heron"}));
    assert_mentions(&found.to_string(), &[&old, &new, "a newer Larder"]);
    let sql = "SELECT value, (SELECT count(*) FROM search_index), (SELECT count(*) FROM unindexed)
               FROM meta WHERE key = 'index_version'";
    assert_eq!(
        store.query_row(sql, [], |row| row.try_into()),
        Ok((999, 1, 1))
    );
}

#[test]
fn a_word_that_matches_is_not_taken_for_a_typo() {
    let sandbox = Sandbox::new();
    let (mut server, id) = among(
        &sandbox,
        "The staging host",
        &["The stating of facts", "Paging is on"],
    );
    assert_eq!(server.search_ids("staging"), [id]);
}

#[rstest]
#[case("src/main.rs", &["main src rs", "src/bin/main.rs and src/lib.rs", "rs main, main src"])]
#[case("foo-bar", &["foo bar", "bar foo foo", "foo_bar"])]
#[case("C++", &["C", "C# and C", "Plan C, vitamin C"])]
#[case("C#", &["C", "C++ and C", "Plan C, vitamin C"])]
#[case(".env", &["env", "The env of the env", "Try process.environment"])]
#[case("--no-verify", &["verify", "No, verify", "no verify"])]
#[case("E0502", &["E0503", "E 0502", "E05021"])]
#[case("v1.2.3", &["v1.2.30", "v1.3.2", "v1 2 3"])]
#[case("::", &["a: b: c", "colon"])]
#[case("50%", &["50", "50 of 50", "150%"])]
#[case("user's", &["user", "users", "A user and a user"])]
#[case("NOT", &["A note", "It is not", "Nothing"])]
#[case("a:b", &["a b", "b:a"])]
fn the_exact_text_comes_first(#[case] query: &str, #[case] near_misses: &[&str]) {
    for fts in ["on", "off"] {
        let sandbox = with_fts(fts);
        let wanted = format!(
            "Remember this\nA longer memory that mentions {query} once, among many other words"
        );
        let (mut server, id) = among(&sandbox, &wanted, near_misses);
        assert_eq!(
            server.search_ids(query).first(),
            Some(&id),
            "with FTS {fts}"
        );
    }
}

#[rstest]
fn a_phrase_needs_its_words_in_order(#[values("on", "off")] fts: &str) {
    let sandbox = with_fts(fts);
    let others = [
        "The pool lost a connection",
        "A connection to the pool",
        "State art",
    ];
    let (mut server, id) = among(&sandbox, "The Connection pool is state of the art", &others);
    assert_eq!(server.search_ids(r#""connection pool""#), [&*id]);
    assert_eq!(server.search_ids(r#""state of the art""#), [&*id]);
    assert!(server.search_ids(r#""pool connection""#).is_empty());
}

/// thedotmack/claude-mem#3801: a whole-word hit must not hide those inside sentences.
#[test]
fn a_chinese_word_is_found_in_every_memory_that_holds_it() {
    let sandbox = Sandbox::new();
    let (mut server, _) = among(
        &sandbox,
        "用户",
        &["当用户登录时", "删除用户", "使用门户网站"],
    );
    assert_eq!(server.search_ids("用户").len(), 3);
}

#[rstest]
fn a_hit_shares_a_word_with_the_query(#[values("on", "off")] fts: &str) {
    let sandbox = with_fts(fts);
    let (mut server, _) = among(&sandbox, "The host is heron", &EVERYDAY);
    for query in [
        "zeppelin",
        "what is the zeppelin for?",
        "%",
        "_",
        "note",
        "general",
        "连接",
    ] {
        assert_eq!(server.search_ids(query), [""; 0], "{query}");
    }
}

#[rstest]
fn no_query_is_a_syntax_error(#[values("on", "off")] fts: &str) {
    const PIECES: [&str; 30] = [
        "\"", "'", "*", "(", ")", "-", "+", "^", ":", "{", "}", "%", "_", "\\", "\0", " ", " ",
        "\n", " AND ", " OR ", " NOT ", "NEAR(", "title:", "heron", "a", "İ", "\u{301}", "池",
        "🦀", "ß",
    ];
    let sandbox = with_fts(fts);
    let (mut server, _) = among(&sandbox, &PIECES.concat(), &EVERYDAY);
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..400 {
        let query: String = (0..random.usize(1..7))
            .map(|_| PIECES[random.usize(..PIECES.len())])
            .collect();
        if !query.trim().is_empty() {
            let found = server.call("memory_search", json!({"query": query}));
            // A syntax error must not be taken for a damaged index, either.
            assert_fields(&found, json!({"query": query, "warnings": null}));
        }
    }
}

#[rstest]
fn literal_scans_every_field_for_the_exact_text(
    #[values("content", "title", "data", "key", "tags")] field: &str,
) {
    let sandbox = Sandbox::new();
    let (mut server, _) = among(&sandbox, "100 of a b", &["100%xa", "100_a"]);
    let id = server.write_memory(json!({"content": "A fact", field: "x100%_ay"}));
    assert_eq!(
        server.search_ids(json!({"query": "00%_a", "literal": true})),
        [id]
    );
}

#[test]
fn writes_made_without_the_index_are_indexed_when_it_is_back() {
    let mut sandbox = Sandbox::new();
    let mut indexed = sandbox.serve(&[]);
    let edited = indexed.write_memory("The host is heron");
    let deleted = indexed.write_memory("The mascot is an otter");

    let mut plain = sandbox.set("LARDER_FTS", "off").serve(&[]);
    let added = plain.write_memory("We deployed on Friday");
    plain.write_memory(json!({"id": edited, "content": "The host is marten"}));
    plain.call("memory_delete", json!({"id": deleted}));
    assert_eq!(
        plain.call("memory_search", json!({"query": "friday"}))["mode"],
        "like"
    );
    assert_eq!(plain.call("memory_stats", json!({}))["fts5"], false);

    for mut server in [indexed, sandbox.set("LARDER_FTS", "on").serve(&[])] {
        let found = server.call("memory_search", json!({"query": "deploying"}));
        assert_eq!(
            (&found["mode"], column(&found["results"], "id")),
            (&json!("fts"), vec![added.clone()])
        );
        assert_eq!(server.search_ids("marten"), [&*edited]);
        assert!(server.search_ids("heron otter").is_empty());
    }
}

#[rstest]
#[case::word("content", "heron", "heron")]
#[case::stem("content", "deploying", "deployed")]
#[case::folded("content", "mote", "MÖTE")]
#[case::identifier("content", "user id", "getUserById")]
#[case::chinese("content", "连接", "数据库连接池")]
#[case::typo("content", "kuberntes", "Kubernetes")]
#[case::data("data", "segfault", "segfault")]
fn the_excerpt_shows_the_place_that_matched(
    #[case] field: &str,
    #[case] query: &str,
    #[case] place: &str,
) {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let padding = "İß ﬁller text é. ".repeat(150);
    server
        .write_memory(json!({"content": "A report", field: format!("{padding}{place} {padding}")}));
    let found = server.call("memory_search", json!({"query": query}));
    let excerpt = &column(&found["results"], "excerpt")[0];
    assert!(
        excerpt.contains(place) && excerpt.chars().count() < 500,
        "{excerpt}"
    );
}

#[rstest]
fn the_excerpt_of_a_long_text_is_where_most_of_the_words_stand(
    #[values("plain filler ", "getUserById sha256 ", "数据库已满。", "é—ß ", "\n")] filler: &str,
    #[values(0, 400)] after: usize,
) {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let (place, before) = ("The heron met an otter and a marten", filler.repeat(400));
    let blanks = " \n".repeat(150);
    let text = format!("{blanks}A heron {before} an otter {before} {place} ");
    let content = text + &filler.repeat(after);
    server.write_memory(json!({"title": "Otter and marten", "content": content}));
    let found = server.call("memory_search", json!({"query": "marten heron otter"}));
    assert_mentions(&column(&found["results"], "excerpt")[0], &[place]);
}

#[test]
fn the_excerpt_shows_a_phrase_before_its_words_in_another_order() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let filler = "plain filler ".repeat(200);
    server.write_memory(format!(
        "A pool connection {filler} the connection pool {filler}"
    ));
    let found = server.call("memory_search", json!({"query": "\"connection pool\""}));
    assert_mentions(
        &column(&found["results"], "excerpt")[0],
        &["connection pool"],
    );
}

#[test]
fn a_server_that_wrote_leaves_a_small_index_in_one_piece() {
    let sandbox = Sandbox::new();
    let segments = || -> i64 {
        let db = rusqlite::Connection::open(sandbox.store()).unwrap();
        let sql = "SELECT count(DISTINCT segid) FROM search_index_idx";
        db.query_row(sql, [], |row| row.get(0)).unwrap()
    };
    let mut server = sandbox.serve(&[]);
    let mut ids = Vec::new();
    while ids.is_empty() || segments() == 1 {
        assert!(ids.len() < 10, "single writes leave one segment");
        let words = Vec::from_iter((0..500).map(|word| format!("w{}x{word}", ids.len())));
        ids.push(server.write_memory(format!("heron {}", words.join(" "))));
    }
    server.close();
    assert_eq!(segments(), 1);
    assert_eq!(sandbox.serve(&[]).search_ids("heron").len(), ids.len());
}

#[test]
fn explain_shows_the_parts_of_a_score() {
    let sandbox = Sandbox::new();
    sandbox.json(&["write", "The host is heron"]);
    assert_mentions(
        &sandbox.run(&["search", "heron", "--explain"]).stdout,
        &["words", "strength"],
    );
    assert!(
        !sandbox
            .run(&["search", "heron"])
            .stdout
            .contains("strength")
    );
}
