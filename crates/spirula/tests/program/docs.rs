//! What the README and the manual show is true. Their Python is left to pytest, and their Rust to rustdoc.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Ended, Folder};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
/// Stands for output that depends on the machine.
const ANYTHING: &str = "…";

fn pages() -> Vec<(PathBuf, String)> {
    let manual = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|it| it.unwrap().path());
    let paths = manual.chain([Path::new(ROOT).join("README.md")]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(text: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = text.split("```").skip(1).step_by(2);
    fenced
        .filter_map(|block| block.strip_prefix(language).filter(|it| it.starts_with('\n')))
        .collect()
}

/// The lines that are the same in every run.
fn steady(text: &str) -> Vec<&str> {
    text.lines()
        .filter(|line| !line.ends_with(" ms") && !line.contains("slower interpreter"))
        .collect()
}

/// They run in a shell, beside the examples and the kernels of the page that start with a file's name.
#[test]
fn each_command_gives_the_output_that_is_shown() {
    let mut count = 0;
    for (path, text) in pages() {
        let (text, mut folder) = (text.replace(" \\\n", " "), Folder::new());
        for source in blocks(&text, "glsl").into_iter().filter(|it| it.starts_with("\n// ")) {
            folder = folder.with(source[4..].lines().next().unwrap(), &source[1..]);
        }
        std::os::unix::fs::symlink(
            Path::new(ROOT).join("examples"),
            folder.0.path().join("examples"),
        )
        .unwrap();
        for example in blocks(&text, "console").into_iter().flat_map(|it| it.split("\n$ ").skip(1))
        {
            let (line, shown) = example.split_once('\n').unwrap_or((example, ""));
            let mut shell = Command::new("sh");
            folder.with_driver(shell.arg("-c").arg(format!("exec 2>&1; {line}")));
            let Ended { status, stdout, .. } = shell.output().unwrap().into();
            match shown.trim_end() == ANYTHING {
                true => assert!(status == 0 && !stdout.is_empty(), "{path:?}: {line}: {stdout}"),
                false => assert_eq!(steady(&stdout), steady(shown), "{path:?}: {line}"),
            }
            count += 1;
        }
    }
    assert!(count > 30, "only {count} commands were found");
}

#[test]
fn no_command_of_spirulas_stands_where_it_is_not_run() {
    for (path, text) in pages() {
        let mut lines = blocks(&text, "sh").into_iter().flat_map(str::lines);
        assert_eq!(lines.find(|line| line.starts_with("spirula ")), None, "{path:?}");
    }
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    for (path, text) in pages() {
        let prose: String = text.split("```").step_by(2).collect();
        let links = prose.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(target.exists(), "{path:?}: {link}");
            let has_heading =
                |page: String| page.lines().any(|it| it.starts_with('#') && anchor(it) == heading);
            assert!(
                heading.is_empty() || has_heading(fs::read_to_string(target).unwrap()),
                "{path:?}: {link}"
            );
        }
    }
}

#[test]
fn the_job_files_that_are_shown_can_be_read() {
    for page in ["jobs", "opencl"] {
        let text = fs::read_to_string(format!("{ROOT}/docs/{page}.md")).unwrap();
        let jobs = blocks(&text, "toml");
        assert!(!jobs.is_empty(), "{page}");
        for job in jobs {
            let folder = Folder::new().with("shown.toml", job);
            spirula_job::Job::read(&folder.0.path().join("shown.toml")).unwrap();
        }
    }
}
