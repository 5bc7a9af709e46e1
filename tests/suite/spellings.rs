//! A text is found however its words are joined or capitalised.

use rstest::rstest;

use crate::harness::Sandbox;

#[rstest]
#[case(r#""github actions""#, "We build on GitHub Actions")]
#[case(r#""GITHUB""#, "We build on GitHub Actions")]
#[case(r#""TypeScript strict""#, "typescript strict mode is on")]
#[case(r#""user by id""#, "Call getUserById first")]
#[case("nodejs", "Node.js 22 is required")]
#[case("email", "The e-mail gateway is slow")]
#[case("tokn", "Tokens last an hour")]
fn it_is_the_one_hit(#[case] query: &str, #[case] text: &str) {
    let sandbox = Sandbox::new();
    for content in [text, "Actions by a strict user"] {
        sandbox.json(&["write", content]);
    }
    let results = &sandbox.json(&["search", query])["results"];
    assert_eq!(
        (results.as_array().unwrap().len(), &results[0]["title"]),
        (1, &text.into())
    );
}
