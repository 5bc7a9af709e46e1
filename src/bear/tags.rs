//! How Bear's tags are written and nested.

use crate::notes::fold_case;

/// Returns the name in `work`, `#work` or `#my tag#`.
pub fn bare_tag(given: &str) -> &str {
    let given = given.trim();
    let name = if given.starts_with('#') {
        given.trim_matches('#')
    } else {
        given
    };
    name.trim().trim_matches('/')
}

/// Tells whether `tag` is `parent` or under it: `car` covers `Car` and `car/tyres`,
/// and not `career`.
pub fn tag_covers(parent: &str, tag: &str) -> bool {
    fold_case(tag)
        .strip_prefix(&fold_case(parent))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Returns the tags that Bear needs to see written: it adds their parents by itself.
pub fn leaf_tags(tags: &[String]) -> Vec<String> {
    let has_child = |tag: &String| {
        tags.iter()
            .any(|other| other.len() > tag.len() && tag_covers(tag, other))
    };
    tags.iter().filter(|tag| !has_child(tag)).cloned().collect()
}
