use super::*;

fn stops(trigger: &str, line: &str) -> bool {
    let trigger: Trigger = trigger.parse().unwrap();
    let line = CommandLine::parse(line);
    let fires = trigger.fires_on(Act::Run(&line));
    assert!(!fires || line.programs().any(|name| name == trigger.needle()));
    fires
}

#[test]
fn run_sees_through_what_surrounds_a_command() {
    for line in [
        "git stash",
        "git  'stash' pop",
        "cd a && git stash; make",
        "make ||\n  git stash",
        "yes | git stash 2>&1 | tail -3",
        "2>/dev/null git stash",
        "A=1 B=\"x y\" git stash",
        "sudo -u ci env A=1 timeout -k 1 30 git stash",
        "git -C ../other -c a.b=c --no-pager stash",
        "/usr/bin/git stash",
        "git \\\r\n  stash",
        "(cd a; git stash)",
        "{ git stash; }",
        "if ! git stash; then exit; fi",
        "for a in b; do git stash; done",
        "out=$(git stash)",
        "echo \"saved: $(git stash)\"",
        "diff <(git stash list) a",
        "bash -lc 'make && git stash'",
        "cat <<EOF >a\ntext\nEOF\ngit stash",
        "git commit -m \"$(cat <<'EOF'\nDon't (ever\nEOF\n)\" && git stash",
        "echo $((1 << 2))\ngit stash",
        "echo it\\'s; git stash",
    ] {
        assert!(stops("run:git stash", line), "{line}");
    }
}

#[test]
fn run_ignores_words_that_are_not_run() {
    for line in [
        "git stashes",
        "git log stash",
        "legit stash",
        "echo git stash",
        "echo 'a; git stash'",
        "git commit -m \"a && git stash\"",
        "echo \"a \\\" ; git stash\"",
        "echo $'it\\'s; git stash'",
        "make # && git stash",
        "cat <<EOF\ngit stash\nEOF",
        "cat <<-'A' <<B\n\tgit stash\n\tA\ngit stash\nB",
        "git commit -m \"$(cat <<'EOF'\nSay why :)\ngit stash\nEOF\n)\"",
        "steps=(git stash)",
        "grep x <<< 'git stash'",
        "echo 'unfinished; git stash",
        "bash script.sh -c 'git stash'",
    ] {
        assert!(!stops("run:git stash", line), "{line}");
    }
    for line in [
        "uv pip install a",
        "pipx run a",
        "command -v pip",
        "case a in\npip) :;; esac",
    ] {
        assert!(!stops("run:pip", line), "{line}");
    }
}

#[test]
fn run_may_name_a_wrapper_or_a_script() {
    assert!(stops("run:sudo", "A=1 sudo make"));
    assert!(stops("run:./deploy.sh prod", "deploy.sh prod"));
    assert!(stops("run:scripts/deploy.sh", "./scripts/deploy.sh"));
    assert!(!stops("run:scripts/deploy.sh", "other/deploy.sh"));
}

#[rstest::rstest]
#[case("docs/generated/**", "docs/generated/a/b.md", true)]
#[case("docs/generated/**", "web/docs/generated/b.md", false)]
#[case("docs/generated", "docs/generated/b.md", true)]
#[case("vendor/", "a/vendor/b.go", true)]
#[case("*.pb.go", "api/user.pb.go", true)]
#[case("src/*.rs", "src/a/b.rs", false)]
#[case("./Cargo.lock", "Cargo.lock", true)]
#[case("./Cargo.lock", "a/Cargo.lock", false)]
#[case("*.[ch]", "a.h", true)]
#[case("Cargo.lock", "/elsewhere/Cargo.lock", false)]
#[case("docs/*.md", ".//docs//a.md", true)]
fn edit_matches_as_gitignore_does(#[case] glob: &str, #[case] path: &str, #[case] fires: bool) {
    let trigger: Trigger = format!("edit:{glob}").parse().unwrap();
    assert_eq!(trigger.fires_on(Act::Edit(path)), fires);
    assert!(!fires || path.contains(&trigger.needle()));
}

#[test]
fn code_fires_only_on_text_that_the_edit_adds() {
    let trigger: Trigger = "code:.unwrap()".parse().unwrap();
    let fires = |removed, added| trigger.fires_on(Act::Code { removed, added });
    assert!(fires("a?", "a.unwrap()"));
    assert!(fires("a.unwrap()", "a.unwrap().b.unwrap()"));
    assert!(!fires("a.unwrap()", "b.unwrap()"));
}

#[test]
fn a_malformed_or_too_broad_trigger_is_refused_with_the_forms() {
    for written in [
        "git stash",
        "cmd:git",
        "run:",
        "run:*",
        "run:a && b",
        "run:a\nb",
        "edit:**",
        "edit:*",
        "edit:**/*.*",
        "edit:/",
        "edit:.",
        "edit:*/",
        "edit:!a",
        "edit:../a",
        "code:e",
        "error: ",
    ] {
        let error = written.parse::<Trigger>().unwrap_err().to_string();
        assert!(error.contains("The forms are run:"), "{written}: {error}");
    }
}

#[test]
fn a_list_is_normalised_and_bounded() {
    let given = ["Run: pip ", "", "run:pip", "code: x, y "].map(String::from);
    assert_eq!(checked(&given).unwrap(), ["run:pip", "code:x, y "]);
    let many: Vec<_> = (0..=MAX_TRIGGERS).map(|n| format!("run:a{n}")).collect();
    assert!(checked(&many).is_err());
    assert!(checked(&many[1..]).is_ok());
}

#[test]
fn any_text_is_split_into_commands_that_have_words() {
    let pieces: Vec<_> = "a sudo git -C bash -c A= ( ) $( $(( ${ } ` ' \" \\ < > << & | ; # é \n"
        .split(' ')
        .chain([" "; 6])
        .collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..5000 {
        let piece = |_| pieces[random.usize(..pieces.len())];
        let line: String = (0..20).map(piece).collect();
        assert!(
            CommandLine::parse(&line)
                .commands()
                .all(|words| !words.is_empty())
        );
    }
    assert_eq!(
        CommandLine::parse(&"( ".repeat(100_000)).commands().count(),
        0
    );
}
