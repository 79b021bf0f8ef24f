//! Files and folders that are removed when dropped.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{env, fs, process};

fn unused_path() -> PathBuf {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    env::temp_dir().join(format!("sarek-test-{}-{}", process::id(), NEXT.fetch_add(1, Relaxed)))
}

/// A temporary file.
pub struct TempFile(PathBuf);

impl TempFile {
    /// A file of `bytes`, whose name ends with `extension`.
    pub fn new(extension: &str, bytes: impl AsRef<[u8]>) -> Self {
        let file = Self(unused_path().with_extension(extension));
        fs::write(&file.0, bytes).unwrap();
        file
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for TempFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// A temporary folder, and its path.
pub struct TempFolder(PathBuf);

impl TempFolder {
    /// A new one.
    pub fn empty() -> Self {
        let folder = Self(unused_path());
        // A killed process may have had this one's id.
        let _ = fs::remove_dir_all(&folder.0);
        fs::create_dir(&folder.0).unwrap();
        folder
    }

    /// The names of all that it holds, sorted.
    pub fn names(&self) -> Vec<String> {
        let names = fs::read_dir(&self.0).unwrap().map(|entry| entry.unwrap().file_name());
        let mut names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The paths in it that end with `extension`, sorted.
    pub fn files(&self, extension: &str) -> Vec<PathBuf> {
        let paths = self.names().into_iter().map(|name| self.join(name));
        paths.filter(|path| path.extension().is_some_and(|end| end == extension)).collect()
    }
}

impl Deref for TempFolder {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
