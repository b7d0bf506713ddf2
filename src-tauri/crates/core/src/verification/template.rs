//! The checks that need no judgement: `name`, or `name:argument`.

use std::fmt;

use fancy_regex::{Regex, RegexBuilder};
use nodgate_protocol::{NodeCheck, t};

use crate::paths;

const LONGEST: usize = 4096;
/// A pattern that needs more steps than this gives no verdict. Those without look-around or
/// back-references take linear time, and never count a step.
pub(super) const MOST_BACKTRACKS: usize = 200_000;
const LARGEST_PATTERN: usize = 4 << 20;
const NAMES: [&str; 9] = [
    "file_exists",
    "file_contains",
    "command_exit_zero",
    "output_matches",
    "json_schema_valid",
    "tests_pass",
    "patch_non_empty",
    "changed_paths_within_allowlist",
    "requirement_coverage",
];

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Template {
    FileExists(String),
    /// Without a needle, what the worker quotes from the file.
    FileContains {
        path: String,
        needle: Option<String>,
    },
    CommandExitZero(String),
    OutputMatches(String),
    /// Without a schema, the one that the file names in `$schema`, if that is in the repository.
    JsonSchemaValid {
        path: String,
        schema: Option<String>,
    },
    TestsPass,
    PatchNonEmpty,
    ChangedPathsWithinAllowlist,
    RequirementCoverage,
}

pub fn pattern(source: &str) -> Result<Regex, fancy_regex::Error> {
    RegexBuilder::new(source).backtrack_limit(MOST_BACKTRACKS).delegate_size_limit(LARGEST_PATTERN).build()
}

fn split(text: &str) -> (&str, Option<&str>) {
    text.split_once(':').map_or((text, None), |(first, rest)| {
        (first, Some(rest.trim_start()).filter(|rest| !rest.is_empty()))
    })
}

impl Template {
    pub fn is_named_by(text: &str) -> bool {
        NAMES.contains(&split(text).0.trim())
    }

    /// It does not compile a pattern. The error completes a sentence about the text.
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.chars().count() > LONGEST {
            return Err(t!("is longer than {LONGEST} characters"));
        }
        let path = |path: &str| {
            paths::as_meant(path)
                .and_then(|path| paths::relative(&path))
                .map_err(|fault| t!("names a path that {fault}"))
        };
        let (name, argument) = split(text);
        Ok(match (name.trim(), argument) {
            ("file_exists", Some(argument)) => Self::FileExists(path(argument)?),
            ("file_contains", Some(argument)) => {
                let (file, needle) = split(argument);
                Self::FileContains { path: path(file)?, needle: needle.map(str::to_owned) }
            }
            ("json_schema_valid", Some(argument)) => {
                let (file, schema) = split(argument);
                Self::JsonSchemaValid { path: path(file)?, schema: schema.map(path).transpose()? }
            }
            ("command_exit_zero", Some(command)) => Self::CommandExitZero(command.trim().to_owned()),
            ("output_matches", Some(pattern)) => Self::OutputMatches(pattern.to_owned()),
            ("tests_pass", None) => Self::TestsPass,
            ("patch_non_empty", None) => Self::PatchNonEmpty,
            ("changed_paths_within_allowlist", None) => Self::ChangedPathsWithinAllowlist,
            ("requirement_coverage", None) => Self::RequirementCoverage,
            (name, None) if NAMES.contains(&name) => return Err(t!("needs an argument after a colon").into()),
            (name, Some(_)) if NAMES.contains(&name) => return Err(t!("takes no argument").into()),
            _ => return Err(t!("is not a known check; those are {names}", names = NAMES.join(", "))),
        })
    }

    pub fn is_about_a_patch(&self) -> bool {
        matches!(self, Self::PatchNonEmpty | Self::ChangedPathsWithinAllowlist)
    }

    pub fn describe(&self) -> NodeCheck {
        let meaning = match self {
            Self::FileExists(path) => t!("{path} exists"),
            Self::FileContains { path, needle: Some(needle) } => t!("{path} contains “{needle}”"),
            Self::FileContains { path, .. } => t!("{path} contains what the worker quotes from it"),
            Self::CommandExitZero(command) => t!("The command succeeds: {command}"),
            Self::OutputMatches(pattern) => t!("The report matches the pattern {pattern}"),
            Self::JsonSchemaValid { path, schema: Some(schema) } => {
                t!("{path} fits the schema {schema}")
            }
            Self::JsonSchemaValid { path, .. } => {
                t!("{path} is JSON, and fits any schema that it names")
            }
            Self::TestsPass => t!("The tests pass").to_owned(),
            Self::PatchNonEmpty => t!("Something was changed").to_owned(),
            Self::ChangedPathsWithinAllowlist => t!("Only the allowed files were changed").to_owned(),
            Self::RequirementCoverage => t!("Each requirement is accounted for").to_owned(),
        };
        NodeCheck { template: self.to_string(), meaning }
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, arguments) = match self {
            Self::FileExists(path) => ("file_exists", [Some(path), None]),
            Self::FileContains { path, needle } => ("file_contains", [Some(path), needle.as_ref()]),
            Self::CommandExitZero(command) => ("command_exit_zero", [Some(command), None]),
            Self::OutputMatches(pattern) => ("output_matches", [Some(pattern), None]),
            Self::JsonSchemaValid { path, schema } => ("json_schema_valid", [Some(path), schema.as_ref()]),
            Self::TestsPass => ("tests_pass", [None; 2]),
            Self::PatchNonEmpty => ("patch_non_empty", [None; 2]),
            Self::ChangedPathsWithinAllowlist => ("changed_paths_within_allowlist", [None; 2]),
            Self::RequirementCoverage => ("requirement_coverage", [None; 2]),
        };
        f.write_str(name)?;
        arguments.into_iter().flatten().try_for_each(|argument| write!(f, ":{argument}"))
    }
}
