//! The grants of folders and of the time of day.

use super::Builder;
use super::guard::{Guarded, catch_panic};
#[cfg(folders)]
pub use cheney_files::Folder;

impl Builder {
    /// Lets `io` and `fs` use the files in one folder. Each call adds another.
    ///
    /// ```
    /// # #[cfg(feature = "compiler")] {
    /// use cheney_vm::{Folder, Vm};
    ///
    /// let mut vm = Vm::builder().allow_folder(Folder::read_only("src")?).build()?;
    /// assert!(vm.eval::<String>(r#"io.readFile("src/lib.rs")"#).is_ok());
    /// assert!(vm.eval::<String>(r#"io.readFile("src/../Cargo.toml")"#).is_err());
    /// # }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[cfg(folders)]
    pub fn allow_folder(self, folder: Folder) -> Builder {
        self.grant(|grants| grants.files.folders.push(folder))
    }

    /// Does nothing: `fs` reaches whatever the grants of files and folders reach.
    #[deprecated = "`allow_files` and `allow_folder` grant `fs` too"]
    pub fn allow_fs(self) -> Builder {
        self
    }

    /// Supplies `time.now`, in seconds since 1970. If the closure panics, the script gets `nan`.
    pub fn time_of_day(self, now: impl FnMut() -> f64 + Send + 'static) -> Builder {
        let mut now = Guarded::new(now);
        let guarded = move || catch_panic(&mut *now).unwrap_or(f64::NAN);
        self.grant(|grants| grants.time_of_day = Some(Box::new(guarded)))
    }
}
