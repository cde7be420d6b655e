//! Machine code on disk, under the hash of all that its generator was given.
//!
//! A file appears whole or not at all, and one whose checksum is wrong is as good as absent. No
//! failure here is an error: the code is then compiled again.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

/// Each is a folder with its own share of the limit, so that no write has to list them all.
const SHELVES: u8 = 64;
const MOST_BYTES: u64 = 256 << 20;
/// Starts the name of a file that is being written, or whose writer was killed.
const PARTIAL: &str = "spirula-partial-";
const CHECKSUM_BYTES: usize = 32;
/// The least that a file takes on disk.
const BLOCK_BYTES: u64 = 4096;

#[derive(Clone, Debug)]
pub struct Cache {
    pub folder: Option<PathBuf>,
    shelf_bytes: u64,
}

#[derive(Clone, Copy)]
pub struct Key([u8; 32]);

/// Keeps what it is given, for a better hash than `Hasher` can give.
struct Transcript(Vec<u8>);

impl Hasher for Transcript {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("only the bytes are used")
    }
}

impl Cache {
    /// The folder that `SPIRULA_CACHE` names, none if that is `off`, or else one in the user's cache.
    pub fn chosen() -> Self {
        let folder = match std::env::var_os("SPIRULA_CACHE").filter(|it| !it.is_empty()) {
            Some(name) => (name != "off").then(|| name.into()),
            None => dirs::cache_dir().map(|all| all.join("spirula/kernels")),
        };
        Self { folder, shelf_bytes: MOST_BYTES / u64::from(SHELVES) }
    }

    /// `None` if there is no cache.
    pub fn key(&self, input: &impl Hash) -> Option<Key> {
        let mut transcript = self.folder.as_ref().map(|_| Transcript(Vec::new()))?;
        (env!("CARGO_PKG_VERSION"), input).hash(&mut transcript);
        Some(Key(Sha256::digest(transcript.0).into()))
    }

    pub fn get(&self, key: Option<Key>) -> Option<Vec<u8>> {
        let (file, mut code) = (File::open(self.path(key?)?).ok()?, Vec::new());
        (&file).take(self.shelf_bytes).read_to_end(&mut code).ok()?;
        let checksum = code.split_off(code.len().checked_sub(CHECKSUM_BYTES)?);
        _ = file.set_modified(SystemTime::now());
        (checksum == key?.checksum(&code)).then_some(code)
    }

    pub fn put(&self, key: Option<Key>, code: &[u8]) {
        let Some((key, path)) = key.and_then(|key| Some((key, self.path(key)?))) else { return };
        let shelf = path.parent().expect("a file is on a shelf");
        let write = || {
            fs::create_dir_all(shelf)?;
            let mut file = NamedTempFile::with_prefix_in(PARTIAL, shelf)?;
            file.write_all(&[code, &key.checksum(code)].concat())?;
            file.persist(&path)?;
            self.trim(shelf)
        };
        _ = write();
    }

    fn path(&self, Key(key): Key) -> Option<PathBuf> {
        let name: String = key.iter().map(|byte| format!("{byte:02x}")).collect();
        Some(self.folder.as_ref()?.join(format!("shelf-{:02}", key[0] % SHELVES)).join(name))
    }

    /// Removes those of its own files that were used longest ago.
    fn trim(&self, shelf: &Path) -> io::Result<()> {
        let describe = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let is_key =
                name.len() == 2 * size_of::<Key>() && name.bytes().all(|it| it.is_ascii_hexdigit());
            let facts = entry.metadata().ok().filter(|_| is_key || name.starts_with(PARTIAL))?;
            Some((
                Reverse(facts.modified().ok()?),
                facts.len().next_multiple_of(BLOCK_BYTES),
                entry.path(),
            ))
        };
        let (mut files, mut total) =
            (Vec::from_iter(shelf.read_dir()?.flatten().filter_map(describe)), 0);
        files.sort();
        for (_, bytes, path) in files {
            if total + bytes > self.shelf_bytes {
                _ = fs::remove_file(path);
            } else {
                total += bytes;
            }
        }
        Ok(())
    }
}

impl Key {
    /// It covers the key, so that a file is good only under its own name.
    fn checksum(self, code: &[u8]) -> [u8; CHECKSUM_BYTES] {
        Sha256::new().chain_update(self.0).chain_update(code).finalize().into()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_full_shelf_loses_what_was_used_longest_ago() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: Some(folder.path().into()), shelf_bytes: 2 * BLOCK_BYTES };
        let [first, second, third] = [0, 1, 2].map(|it| Some(Key([it * SHELVES; 32])));
        for (key, age) in [(first, 20), (second, 10)] {
            cache.put(key, b"code");
            let file = File::open(cache.path(key.unwrap()).unwrap()).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
        assert_eq!(cache.get(first).unwrap(), b"code");
        cache.put(third, b"more");
        assert_eq!([first, second, third].map(|key| cache.get(key).is_some()), [true, false, true]);

        let foreign = cache.path(first.unwrap()).unwrap().with_file_name("notes.txt");
        fs::write(&foreign, [0; 3 * BLOCK_BYTES as usize]).unwrap();
        cache.put(second, &[0; 3 * BLOCK_BYTES as usize]);
        assert_eq!([first, second, third].map(|key| cache.get(key).is_some()), [true, false, true]);
        assert!(foreign.exists());
    }
}
