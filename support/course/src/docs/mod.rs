//! `cargo course docs`: fills in what stands between `<!-- docs: … -->` and `<!-- /docs -->`
//! in the pages, from the source and from real runs. CONTRIBUTING.md lists the directives.

mod markdown;
mod picture;
mod position;
mod runs;
mod select;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use common::show;

use crate::exercise;
use crate::workspace::{root, shown};
use markdown::Excerpt;
use runs::{Request, Runs};

const OPEN: &str = "<!-- docs: ";
const CLOSE: &str = "<!-- /docs -->";

#[derive(clap::Args)]
pub struct Docs {
    /// Change nothing, and fail if a page is stale
    #[arg(long)]
    check: bool,
    /// Also refresh what the embedded model says, which takes minutes
    #[arg(long, conflicts_with = "check")]
    with_model: bool,
    /// Run the lessons' programs in this folder, instead of building them
    #[arg(long, value_name = "DIR")]
    programs: Option<PathBuf>,
    /// The pages [default: the READMEs, and all under docs/]
    pages: Vec<PathBuf>,
}

pub async fn run(Docs { check, with_model, programs, mut pages }: Docs) -> Result<()> {
    if pages.is_empty() {
        pages.extend(["README.md", "README.zh-CN.md"].map(|page| root().join(page)));
        for language in ["docs/en", "docs/zh-CN"] {
            pages.extend(fs::read_dir(root().join(language))?.flatten().map(|entry| entry.path()));
        }
        pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
        pages.sort();
    }
    let mut runs = Runs::new(programs, with_model)?;
    let mut problems = Vec::new();
    for path in pages {
        let name = shown(&path);
        let old = fs::read_to_string(&path).with_context(|| format!("cannot read {name}"))?;
        let mut new = String::new();
        let mut rest = old.as_str();
        while let Some((before, after)) = rest.split_once(OPEN) {
            let unclosed = || format!("{name}: a directive has no {CLOSE}");
            let (directive, after) = after.split_once(" -->").with_context(unclosed)?;
            let whole = after.split_once(CLOSE).filter(|(body, _)| !body.contains(OPEN));
            let (body, after) = whole.with_context(unclosed)?;
            let fresh = match generate(directive, &path, &mut runs).await {
                Ok(fresh) => fresh.unwrap_or(body.to_owned()),
                Err(error) => {
                    problems.push(format!("{name}: {directive}\n  {error:#}"));
                    body.to_owned()
                }
            };
            if check && fresh != body {
                let changed = fresh.lines().find(|line| !body.lines().any(|old| old == *line));
                problems.push(format!(
                    "{name}: {directive}\n  is stale: run `cargo course docs`. Now: {}",
                    changed.unwrap_or("(fewer lines, or another order)")
                ));
            }
            new += &format!("{before}{OPEN}{directive} -->{fresh}{CLOSE}");
            rest = after;
        }
        new += rest;
        if !check && new != old {
            fs::write(&path, new).with_context(|| format!("cannot write {name}"))?;
            show::note(format_args!("Refreshed {name}"));
        }
    }
    ensure!(problems.is_empty(), "{}", problems.join("\n"));
    Ok(())
}

/// What `KIND SUBJECT | FIRST | LAST` stands for. `None` if that needs a model, and there is none.
async fn generate(directive: &str, page: &Path, runs: &mut Runs) -> Result<Option<String>> {
    let parts: Vec<_> = directive.split(" | ").collect();
    let ((kind, subject), ends) = (parts[0].split_once(' ').unwrap_or_default(), &parts[1..]);
    let chinese = page.ends_with("README.zh-CN.md") || page.with_file_name("").ends_with("zh-CN");
    let up = if page.with_file_name("Cargo.toml").exists() { "" } else { "../../" };
    let read = |file: &str| fs::read_to_string(root().join(file)).context("cannot read that file");

    let block = match kind {
        "code" => {
            let (language, code) = match subject.rsplit('.').next() {
                Some("rs") => ("rust", select::items(&read(subject)?, ends)?),
                Some("py") => ("python", select::lines(&read(subject)?, ends)?),
                Some("toml") => ("toml", select::lines(&read(subject)?, ends)?),
                _ => ("text", select::lines(&read(subject)?, ends)?),
            };
            format!("```{language}\n{code}\n```\n<sup>[{subject}]({up}{subject})</sup>\n")
        }
        "limit" => {
            let (file, name) = subject.split_once(' ').context("write `limit FILE CONSTANT`")?;
            return select::limit(&read(file)?, name).map(Some);
        }
        "headline" => {
            let lines = select::lines(&read(subject)?, &["<!-- headline", "<!-- /headline"])?;
            let inside = lines.lines().filter(|line| !line.starts_with("<!--"));
            format!("\n{}\n", inside.collect::<Vec<_>>().join("\n").trim())
        }
        "exercises" => exercises(subject.parse()?, chinese)?,
        _ => {
            let (kind, by_model) = kind.strip_prefix("model-").map_or((kind, false), |k| (k, true));
            let request = Request { line: subject.to_owned(), by_model, chinese };
            let Some(run) = runs.get(&request).await? else { return Ok(None) };
            let mut english = None;
            if chinese && kind != "wire" && !ends.is_empty() {
                english = runs.get(&Request { chinese: false, ..request }).await?;
            }
            let excerpt = Excerpt { run: &run, ends, english: english.as_ref() };
            let block = match kind {
                "run" => excerpt.transcript()?,
                "wire" => markdown::messages(&run, ends)?,
                "diagram" => excerpt.diagram()?,
                "picture" => {
                    let file = if chinese { "docs/run.zh-CN.svg" } else { "docs/run.svg" };
                    fs::write(page.with_file_name(up).join(file), excerpt.picture()?)?;
                    format!("![{}]({up}{file})", run.typed)
                }
                _ => bail!("there is no such directive"),
            };
            ensure!(!block.contains(runs::SCRIPTED), "this shows a model's part: use model-{kind}");
            match (by_model, chinese) {
                (false, _) => block,
                (true, false) => block + "\n\n<sup>A real run with the embedded model.</sup>\n",
                (true, true) => block + "\n\n<sup>内置模型的真实运行结果。</sup>\n",
            }
        }
    };
    Ok(Some(format!("\n{block}\n")))
}

fn exercises(lesson: usize, chinese: bool) -> Result<String> {
    let mut list = String::new();
    for it in exercise::ALL.iter().filter(|exercise| exercise.lesson() == lesson) {
        let title = it.pages[usize::from(chinese)].lines().next().unwrap_or_default();
        let title = title.trim_start_matches("# ");
        let colon = if chinese { "：" } else { ": " };
        list += &format!("\n- {title}{colon}`cargo course exercise {}`", it.name);
    }
    ensure!(!list.is_empty(), "that lesson has no exercises");
    Ok(list + "\n")
}
