//! The driver's settings, and the variables that hold them.

use std::ffi::OsString;
use std::fmt::{self, Display};
use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

use regex_lite::Regex;
use spirula_base::{Error, Result};
use spirula_ir::Program;
use spirula_job::find_profile;
use spirula_runtime::{Profile, Workers};

/// One for each field of [`Settings`]. An empty one is as good as none.
pub mod variable {
    pub const PROFILE: &str = "SPIRULA_PROFILE";
    pub const SUBGROUP_SIZE: &str = "SPIRULA_SUBGROUP_SIZE";
    pub const THREADS: &str = "SPIRULA_THREADS";
    pub const CHECK: &str = "SPIRULA_CHECK";
    pub const MAX_STEPS: &str = "SPIRULA_MAX_STEPS";
    pub const ONLY: &str = "SPIRULA_ONLY";
    pub const REORDER: &str = "SPIRULA_REORDER";
    pub const CAPTURE: &str = "SPIRULA_CAPTURE";
    pub const DISPATCHES: &str = "SPIRULA_DISPATCHES";
    pub const MODULES: &str = "SPIRULA_MODULES";
    pub const JOURNAL: &str = "SPIRULA_JOURNAL";
}

#[derive(Clone, Debug)]
pub struct Settings {
    /// With the chosen subgroup size.
    pub profile: Profile,
    pub has_subgroup_size: bool,
    pub threads: Option<NonZeroUsize>,
    pub checks: bool,
    pub max_steps: Option<u64>,
    /// The pipelines to check and to capture, if not all.
    pub only: Option<Pattern>,
    pub reorders: bool,
    pub capture: Option<PathBuf>,
    pub dispatches: Option<Numbers>,
    /// The folder for a copy of each module.
    pub modules: Option<PathBuf>,
    pub journal: Option<PathBuf>,
}

/// A regular expression that may match anywhere in a name.
#[derive(Clone, Debug)]
pub struct Pattern(Regex);

/// As in `3,10-12,20-`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Numbers(Vec<RangeInclusive<u64>>);

impl Settings {
    /// `lookup` gives the value of a variable.
    pub fn read(lookup: impl Fn(&str) -> Option<OsString>) -> Result<Self> {
        let given = |name: &str| lookup(name).filter(|value| !value.is_empty());
        let is_set = |name| given(name).is_some_and(|value| value != "0");
        let path = |name| given(name).map(PathBuf::from);
        let mut profile = match path(variable::PROFILE) {
            Some(which) => find_profile(&which)?,
            None => Profile::everything().clone(),
        };
        if let Some(size) = parsed(variable::SUBGROUP_SIZE, given)? {
            Program::check_subgroup_size(size)?;
            profile.subgroup_size = size;
            profile
                .subgroup_sizes
                .iter_mut()
                .filter(|all| !all.contains(&size))
                .for_each(|all| all.push(size));
        }
        let threads: Option<NonZeroUsize> = parsed(variable::THREADS, given)?;
        Workers::check_count(threads.map_or(1, NonZeroUsize::get))?;
        Ok(Self {
            profile,
            has_subgroup_size: given(variable::SUBGROUP_SIZE).is_some(),
            threads,
            checks: is_set(variable::CHECK),
            max_steps: parsed(variable::MAX_STEPS, given)?,
            only: parsed(variable::ONLY, given)?,
            reorders: is_set(variable::REORDER),
            capture: path(variable::CAPTURE),
            dispatches: parsed(variable::DISPATCHES, given)?,
            modules: path(variable::MODULES),
            journal: path(variable::JOURNAL),
        })
    }
}

fn parsed<T: FromStr<Err: Display>>(
    name: &str,
    given: impl Fn(&str) -> Option<OsString>,
) -> Result<Option<T>> {
    let parse = |value: OsString| {
        let text = value.to_string_lossy();
        text.parse().map_err(|why| Error::usage(format!("{name} cannot be `{text}`: {why}")))
    };
    given(name).map(parse).transpose()
}

impl Pattern {
    pub fn matches(&self, name: &str) -> bool {
        self.0.is_match(name)
    }
}

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Regex::new(text).map(Self).map_err(|why| {
            Error::usage(why).with_help("it is a regular expression, such as `rope|mul_mat.*q8`")
        })
    }
}

impl Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Numbers {
    pub fn contains(&self, number: u64) -> bool {
        self.0.iter().any(|range| range.contains(&number))
    }
}

impl FromStr for Numbers {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let range = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            let last = if last.trim().is_empty() { u64::MAX } else { last.trim().parse().ok()? };
            Some(first.trim().parse().ok()?..=last).filter(|it| *it.start() > 0 && !it.is_empty())
        };
        let ranges = text.split(',').map(range).collect::<Option<_>>();
        ranges
            .map(Self)
            .ok_or_else(|| Error::usage("give numbers from 1 and ranges, as in 3,10-12,20-"))
    }
}

impl Display for Numbers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ranges = self.0.iter().map(|range| format!("{}-{}", range.start(), range.end()));
        f.write_str(&Vec::from_iter(ranges).join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_single_or_ranges_with_or_without_an_end() {
        let numbers: Numbers = "3, 5-6,9-".parse().unwrap();
        assert_eq!(
            Vec::from_iter((0..12).filter(|&it| numbers.contains(it))),
            [3, 5, 6, 9, 10, 11]
        );
        assert_eq!(numbers.to_string().parse::<Numbers>().unwrap(), numbers);
        for wrong in ["0", "4-2", "-3", "1,,2", "x"] {
            assert!(wrong.parse::<Numbers>().is_err(), "{wrong}");
        }
    }

    #[test]
    fn a_wrong_value_is_reported_with_its_variable() {
        let error =
            Settings::read(|name| (name == variable::THREADS).then(|| "many".into())).unwrap_err();
        assert!(error.message().starts_with("SPIRULA_THREADS cannot be `many`"), "{error}");
    }
}
