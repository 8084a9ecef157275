//! The grants of folders, of `fs` and of the time of day.

use super::Builder;
use super::guard::{Guarded, catch_panic};
#[cfg(folders)]
pub use crate::library::files::Folder;

impl Builder {
    /// Lets the functions of `io` use the files in one folder. Each call adds another.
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
        self.grant(|world| world.files.folders.push(folder))
    }

    /// Lets `fs` look at and list what the other grants let scripts read, and make, rename and
    /// remove what they let them write. By itself it reaches nothing.
    pub fn allow_fs(self) -> Builder {
        self.grant(|world| world.files.fs = true)
    }

    /// Supplies `time.now`, in seconds since 1970. If the closure panics, the script gets `nan`.
    pub fn time_of_day(self, now: impl FnMut() -> f64 + Send + 'static) -> Builder {
        let mut now = Guarded::new(now);
        let guarded = move || catch_panic(&mut *now).unwrap_or(f64::NAN);
        self.grant(|world| world.time_of_day = Some(Box::new(guarded)))
    }
}
