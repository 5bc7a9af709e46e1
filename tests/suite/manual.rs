//! The manual names every setting, and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files_in(folder: &str, ending: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(root().join(folder)).unwrap();
    let paths = paths.map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|own| own == ending))
        .collect()
}

#[test]
fn every_setting_is_in_the_table() {
    let table = fs::read_to_string(root().join("docs/settings.md")).unwrap();
    let lookup = Regex::new(r#"(?:\.(?:text|path|switch|number)\(\s*|KEY: &str = )"([a-z_]+)""#);
    let (lookup, mut seen) = (lookup.unwrap(), 0);
    for path in files_in("src/config", "rs") {
        for found in lookup.captures_iter(&fs::read_to_string(path).unwrap()) {
            let row = format!("\n| `LARDER_{}` |", found[1].to_uppercase());
            assert!(table.contains(&row), "docs/settings.md lacks{row}");
            seen += 1;
        }
    }
    assert!(seen > 30, "the pattern finds too few settings: {seen}");
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    let link = Regex::new(r"\]\(([^:#)]*)(?:#([^)]+))?\)").unwrap();
    let anchor = |line: &str| {
        let heading = line.strip_prefix('#')?.trim_start_matches(['#', ' ']);
        let is_dropped = |c: char| !c.is_alphanumeric() && !" -_".contains(c);
        Some(
            heading
                .replace(is_dropped, "")
                .replace(' ', "-")
                .to_lowercase(),
        )
    };
    let mut broken = Vec::new();
    for page in [files_in("docs", "md"), vec![root().join("README.md")]].concat() {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target = match &found[1] {
                "" => page.clone(),
                path => page.parent().unwrap().join(path),
            };
            let has_heading = |wanted: regex::Match| {
                let text = fs::read_to_string(&target).unwrap();
                let mut anchors = text.lines().filter_map(anchor);
                anchors.any(|own| own == wanted.as_str())
            };
            if !target.exists() || !found.get(2).is_none_or(has_heading) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
