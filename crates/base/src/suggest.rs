//! The error for a name that is probably misspelt.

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
