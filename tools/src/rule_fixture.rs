//! A rule's fixture: a model, with comments that say what to expect and what else to build.
//!
//! ```text
//! # error: TEXT              the finding's severity and part of its message; in each faulty model
//! # proposal: PATH           a proposal file, from the project's root
//! # companion: NAME MODEL    builds another model of the same directory as NAME, beside this one
//! ```

use std::path::{Path, PathBuf};

use opdwarf_linter::{DebugFile, Finding, Linter, Options, Rule, Vocabulary};

use crate::project_path;

pub struct RuleFixture {
    pub path: PathBuf,
    pub rule: String,
    pub case: Option<String>,
    pub model: String,
    /// The severity and part of the message. None for a repaired one.
    pub expected: Option<(String, String)>,
}

fn files(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = directory
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    paths
}

fn build(model: &[u8], directory: &Path, proposals: &Vocabulary) -> Result<Vec<u8>, String> {
    let mut options = opdwarf_producer::Options::default();
    (options.directory, options.vocabulary) = (Some(directory.into()), proposals.clone());
    let built = opdwarf_producer::build(model, &options);
    built.map(|elf| elf.bytes).map_err(|invalid| {
        invalid
            .mistakes()
            .iter()
            .map(|mistake| format!("line {}: {mistake}; ", mistake.line()))
            .collect()
    })
}

impl RuleFixture {
    pub fn all() -> Vec<Self> {
        let groups = files(&project_path("tests/rules"));
        groups
            .iter()
            .flat_map(|group| files(group))
            .filter_map(Self::read)
            .collect()
    }

    fn read(path: PathBuf) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let stem = name
            .strip_suffix(".bad.yaml")
            .or(name.strip_suffix(".ok.yaml"))?;
        let (rule, case) = stem
            .split_once('.')
            .map_or((stem, None), |(rule, case)| (rule, Some(case.to_owned())));
        let mut fixture = Self {
            rule: rule.to_owned(),
            case,
            model: std::fs::read_to_string(&path).unwrap(),
            expected: None,
            path: path.clone(),
        };
        fixture.expected = ["error", "warning", "note"].iter().find_map(|severity| {
            Some((
                severity.to_string(),
                fixture.comments(severity).next()?.to_owned(),
            ))
        });
        assert_eq!(
            fixture.expected.is_some(),
            name.ends_with(".bad.yaml"),
            "{path:?}"
        );
        Some(fixture)
    }

    pub fn comments(&self, key: &str) -> impl Iterator<Item = &str> {
        let prefix = format!("# {key}: ");
        self.model
            .lines()
            .filter_map(move |line| line.strip_prefix(&prefix))
    }

    pub fn proposals(&self) -> Vec<PathBuf> {
        self.comments("proposal").map(project_path).collect()
    }

    fn vocabulary(&self) -> Vocabulary {
        let mut vocabulary = Vocabulary::default();
        for path in self.proposals() {
            vocabulary
                .add_proposal("proposal", &std::fs::read(path).unwrap())
                .unwrap();
        }
        vocabulary
    }

    /// Builds it and its companions in this directory.
    pub fn build(&self, into: &Path) -> Result<PathBuf, String> {
        let (directory, vocabulary) = (self.path.parent().unwrap(), self.vocabulary());
        for (name, model) in self
            .comments("companion")
            .map(|line| line.split_once(' ').unwrap())
        {
            let model = std::fs::read(directory.join(model)).unwrap();
            std::fs::write(into.join(name), build(&model, directory, &vocabulary)?).unwrap();
        }
        std::fs::write(
            into.join("a.out"),
            build(self.model.as_bytes(), directory, &vocabulary)?,
        )
        .unwrap();
        Ok(into.join("a.out"))
    }

    /// Every finding. Their excerpts are made too, which must not panic.
    pub fn lint(&self) -> Result<Vec<Finding>, String> {
        let directory = tempfile::tempdir().unwrap();
        let file =
            DebugFile::open(self.build(directory.path())?).map_err(|error| error.to_string())?;
        let (mut linter, mut options) = (Linter::new(&file), Options::default());
        if !self.proposals().is_empty() {
            linter = linter.with_vocabulary(&self.vocabulary());
        }
        options.all = true;
        let mut findings = linter.check(&options);
        findings
            .iter()
            .for_each(|finding| _ = linter.excerpt(finding));
        // Most models are not written to suit every tracer.
        let is_for_a_tracer = Rule::named(&self.rule).is_some_and(Rule::is_optional);
        findings.retain(|finding| is_for_a_tracer || !finding.rule.is_optional());
        Ok(findings)
    }
}
