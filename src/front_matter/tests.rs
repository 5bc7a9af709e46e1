use rstest::rstest;
use serde_json::{Value, json};

use super::*;

#[rstest]
#[case("1.10", json!("1.10"))]
#[case("007", json!("007"))]
#[case("12", json!(12))]
#[case("no", json!("no"))]
#[case("true", json!(true))]
#[case("", json!(null))]
#[case("{{date}}", json!("{{date}}"))]
#[case("[[Queue|the queue]]", json!("[[Queue|the queue]]"))]
#[case("[[A]], [[B]]", json!("[[A]], [[B]]"))]
#[case("[[[A]], [[B]]]", json!(["[[A]]", "[[B]]"]))]
#[case("[[1], [2]]", json!([[1], [2]]))]
#[case("Bug #41 is fixed", json!("Bug #41 is fixed"))]
#[case("Bug #41 is\n  fixed", json!("Bug #41 is fixed"))]
#[case("#a #b", json!("#a #b"))]
#[case("[#a, #b]", json!(["#a", "#b"]))]
#[case("\n  - #a\n  - Bug #41\n  -\n  - é", json!(["#a", "Bug #41", null, "é"]))]
#[case("\n- a\n- {{date}}", json!(["a", "{{date}}"]))]
#[case("\n  type: user\n  note: a: b", json!({"type": "user", "note": "a: b"}))]
#[case("Plan: step 1", json!("Plan: step 1"))]
#[case("[draft] Plan [old]", json!("[draft] Plan [old]"))]
#[case("*.ts", json!("*.ts"))]
#[case("!important", json!("!important"))]
#[case(r#""Yes" or "No""#, json!(r#""Yes" or "No""#))]
#[case(r#""C:\Users\x""#, json!(r"C:\Users\x"))]
#[case(r#""a # b\n""#, json!("a # b\n"))]
#[case("|-\n  one\n  # two", json!("one\n# two"))]
#[case("{a: [1, 2]}", json!({"a": [1, 2]}))]
fn a_value_is_read_as_typed_and_knows_its_place(#[case] typed: &str, #[case] expected: Value) {
    for other in ["a", "a: b"] {
        for line_end in ["\n", "\r\n", "\r"] {
            let line = format!("é: {typed}\n").replace('\n', line_end);
            let text = format!("---\nfirst: {other}\n\n@\n# Note\nlast: z\n---\nBody");
            let text = text.replace('\n', line_end);
            let text = text.replace(&format!("@{line_end}"), &line);
            let found = read(&text).unwrap();
            let [_, property, last] = &found.properties[..] else {
                panic!("{found:?}");
            };
            assert_eq!(property.value, expected, "{text:?}");
            assert_eq!(text[property.range.clone()], line);
            assert_eq!(property.typed, typed.replace('\n', line_end).trim());
            assert_eq!(&text[property.value_range.clone()], property.typed);
            assert_eq!((last.typed, found.body), ("z", "Body"));
        }
    }
}

#[rstest]
#[case("a: b # why", "b")]
#[case("a: [b, c] #why", "[b, c]")]
#[case("a: b: c # why", "b: c")]
#[case("a: # why", "")]
fn a_comment_is_no_part_of_a_value(#[case] line: &str, #[case] typed: &str) {
    let text = format!("---\n{line}\n---\n");
    assert_eq!(read(&text).unwrap().properties[0].typed, typed);
}

#[rstest]
#[case("---\n**EXAMPLE LTD**\n1 High Street\n---\nDear reader")]
#[case("---\n# A heading\n---\nText")]
#[case("---\n- a list\n---\nText")]
#[case("---\nnever: closed\n")]
fn a_block_without_properties_is_body(#[case] text: &str) {
    let found = read(text).unwrap();
    assert_eq!((found.range, found.body), (None, text));
}

#[test]
fn aliases_are_followed_but_cannot_multiply() {
    let found = read("---\na: &x [1]\nb: *x\n---\n").unwrap();
    assert_eq!(found.properties[1].value, json!([1]));

    let levels = (1..30).map(|n| format!("k{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1));
    let text = format!("---\nk0: &a0 x\n{}---\n", levels.collect::<String>());
    assert!(read(&text).unwrap().properties[29].value.is_string());
}

#[rstest]
#[case(100)]
#[case(100_000)]
fn deep_nesting_is_refused(#[case] depth: usize) {
    for nested in [
        "[".repeat(depth) + &"]".repeat(depth),
        "\n".to_owned() + &"- ".repeat(depth),
    ] {
        assert!(read(&format!("---\na: {nested}\n---\n")).is_err());
    }
}

#[rstest]
#[case("a b", &["a", "b"])]
#[case("#a #b", &["a", "b"])]
#[case("a b, c#", &["a b", "c#"])]
#[case("[a b, 007]", &["a b", "007"])]
#[case("#a b# #c d#", &["a b", "c d"])]
fn tags_are_read_in_every_spelling(#[case] typed: &str, #[case] expected: &[&str]) {
    let text = format!("---\ntags: {typed}\n---\n");
    assert_eq!(read(&text).unwrap().properties[0].tags(), expected);
}
