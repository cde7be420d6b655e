//! Finds the device profile that a user means.

use std::path::Path;

use spirula_base::{Error, Place, Result};
use spirula_runtime::Profile;

use crate::read::text_of;

/// The built-in profile of this name, or else the file.
pub fn find_profile(which: &Path) -> Result<Profile> {
    let name = which.to_string_lossy();
    match Profile::named(&name) {
        Ok(profile) => return Ok(profile.clone()),
        Err(error) if !which.exists() && !name.contains(['.', '/', '\\']) => return Err(error),
        Err(_) => {}
    }
    let too_long =
        || Error::unsupported("the profile is past the limit of 8 MiB").at(Place::file(&name));
    Profile::parse(&name, &text_of(which)?.ok_or_else(too_long)?)
}
