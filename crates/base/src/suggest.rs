//! Suggestions for a name that is probably misspelt.

use std::fmt::Display;

use crate::Error;

/// Says that `name` is no known `kind` of thing, and suggests the nearest that is.
pub fn unknown(kind: &str, name: &str, known: impl IntoIterator<Item: Display>) -> Error {
    const MOST_LISTED: usize = 20;
    let known: Vec<String> = known.into_iter().map(|name| name.to_string()).collect();
    let name: String = name.chars().take(200).collect();
    let likeness = |other: &&String| {
        (strsim::jaro_winkler(&name.to_lowercase(), &other.to_lowercase()) * 1000.0) as u32
    };
    let error = Error::usage(format!("unknown {kind} `{name}`"));
    match known.iter().rev().max_by_key(likeness) {
        None => error.with_note("there are none"),
        Some(nearest) if likeness(&nearest) >= 750 || known.len() > MOST_LISTED => {
            error.with_help(format!("did you mean `{nearest}`?"))
        }
        Some(nearest) => error
            .with_note(format!("the choices are {}", known.join(", ")))
            .with_help(format!("the nearest is `{nearest}`")),
    }
}

impl Error {
    /// Suggests the candidate that is a slip of the fingers away from `name`, if one is. Among the
    /// hundreds of names of a language, the nearest may be no help at all.
    pub fn suggesting<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        /// Comparing two names takes the product of their lengths.
        const LONGEST: usize = 100;
        if name.len() > LONGEST {
            return self;
        }
        let (lower, most_edits) = (name.to_lowercase(), (name.len() / 3).min(3));
        let may_be_near = |it: &&str| *it != name && it.len().abs_diff(name.len()) <= most_edits;
        let with_edits = |it: &'a str| (strsim::osa_distance(&lower, &it.to_lowercase()), it);
        match candidates.into_iter().filter(may_be_near).map(with_edits).min() {
            Some((edits, nearest)) if edits <= most_edits => {
                self.with_help(format!("did you mean `{nearest}`?"))
            }
            _ => self,
        }
    }
}
