//! Writes files whole or not at all, and never over an input.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use spirula_base::{Error, Result};
use tempfile::TempPath;

use crate::file_error;

/// Gives a file its contents.
pub(crate) type Writer<'a> = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + 'a>;

/// A file that is written, and has yet to take its name.
struct Draft {
    file: TempPath,
    target: PathBuf,
}

/// Whether writing to `path` would replace one of the `inputs`.
pub fn replaces(path: &Path, inputs: &[impl AsRef<Path>]) -> bool {
    path.canonicalize().is_ok_and(|existing| {
        let is_it = |input: &Path| input.canonicalize().is_ok_and(|it| it == existing);
        existing.is_file() && inputs.iter().map(AsRef::as_ref).any(is_it)
    })
}

/// Fails if `path` is one of the `inputs`.
pub fn check_output(path: &Path, inputs: &[impl AsRef<Path>]) -> Result<()> {
    match replaces(path, inputs) {
        true => {
            Err(Error::usage(format!("the output would replace the source {}", path.display())))
        }
        false => Ok(()),
    }
}

/// What was at `path` stays until all of the new file is written. A device or a pipe is written in place.
pub fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    // `/dev/stdout` may lead to an ordinary file, which the caller's parent has open.
    let is_stream =
        ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|it| path.starts_with(it))
            || path.metadata().is_ok_and(|it| !it.is_file());
    let written = match is_stream {
        true => File::options().append(true).open(path).and_then(|file| buffered(&file, write)),
        false => Draft::new(path, write).and_then(Draft::publish),
    };
    written.map_err(|cause| file_error("write", path, cause))
}

pub(crate) fn check_folder(folder: &Path) -> Result<()> {
    let file = folder.ancestors().find(|path| path.is_file());
    file.map_or(Ok(()), |file| Err(file_error("write into", file, "it is a file, not a folder")))
}

/// Writes files in `folder`. None appears until all have been written.
pub(crate) fn publish(folder: &Path, files: Vec<(PathBuf, Writer)>) -> Result<Vec<PathBuf>> {
    check_folder(folder)?;
    fs::create_dir_all(folder).map_err(|cause| file_error("create", folder, cause))?;
    let drafts = files.into_iter().map(|(path, write)| {
        Ok((Draft::new(&path, write).map_err(|cause| file_error("write", &path, cause))?, path))
    });
    let published = drafts.collect::<Result<Vec<_>>>()?.into_iter().map(|(draft, path)| {
        draft.publish().map_err(|cause| file_error("write", &path, cause))?;
        Ok(path)
    });
    published.collect()
}

impl Draft {
    /// A link stays a link, and a file keeps its permissions.
    fn new(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<Self> {
        let linked = |_| path.read_link().map(|target| path.with_file_name(target));
        let target = path.canonicalize().or_else(linked).unwrap_or_else(|_| path.into());
        let folder = target.parent().unwrap_or(&target);
        // A file made this way has the usual permissions, not the private ones of a temporary file.
        let draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        if let Ok(old) = target.metadata() {
            draft.as_file().set_permissions(old.permissions())?;
        }
        buffered(draft.as_file(), write)?;
        Ok(Self { file: draft.into_temp_path(), target })
    }

    fn publish(self) -> io::Result<()> {
        Ok(self.file.persist(self.target)?)
    }
}

fn buffered(file: &File, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut file = BufWriter::new(file);
    write(&mut file).and_then(|()| file.flush())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_midway_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("k.spv");
        fs::write(&path, "old").unwrap();
        let failure = write_file(&path, |file| {
            file.write_all(&[0; 1 << 16]).and(Err(io::ErrorKind::StorageFull.into()))
        });
        assert!(failure.unwrap_err().message().starts_with("cannot write"));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn a_link_is_followed_and_the_permissions_are_kept() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let [real, link] = ["real", "link"].map(|name| folder.path().join(name));
        symlink("real", &link).unwrap();
        write_file(&link, |file| file.write_all(b"old")).unwrap();
        fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
        write_file(&link, |file| file.write_all(b"new")).unwrap();
        assert!(link.is_symlink() && replaces(&link, &[&real]));
        assert_eq!(fs::read(&real).unwrap(), b"new");
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}
