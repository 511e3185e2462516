//! The one error type, and the context that it gathers on its way up.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::Setting;

/// A result whose error defaults to [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for callers that treat failures differently.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument is outside its range, such as a probability of 2.
    InvalidArgument,
    /// A step or a batch cannot take this image, such as a crop larger than the image.
    Incompatible,
    /// A file or folder is missing.
    NotFound,
    /// A file is damaged, cut short, past a limit or of another format.
    BadFile,
    /// The operating system refused a read, a write or memory.
    Io,
    /// No mirror delivered a file.
    Download,
    /// A dataset, transform or batcher panicked.
    Panic,
    /// An error from outside this library.
    Other,
    /// A sample took longer than the loader's time-out.
    TimedOut,
}

impl ErrorKind {
    /// Whether the input is at fault, and not the program or the machine: a bad file, or an image that a step
    /// cannot take. A server answers these with 400, and the others with 500.
    pub fn is_bad_input(self) -> bool {
        matches!(self, Self::BadFile | Self::Incompatible)
    }
}

/// A failure, with the sample, file and pipeline step that it concerns.
///
/// It prints as one line, from the outside in:
/// `sample 17: cats/3.jpg: step 2 (RandomCrop): the cause; the fix`.
///
/// A loader yields burn's `DatasetError`. `Error::from`, or `?`, gives this one back.
///
/// ```
/// # extern crate stoker_core as burn_stoker;
/// use burn_stoker::{Error, ErrorKind};
///
/// let error = Error::new(ErrorKind::BadFile, "it is empty; remove it").with_path("cats/3.jpg").with_samples([17]);
/// assert_eq!(error.to_string(), "sample 17: cats/3.jpg: it is empty; remove it");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone, thiserror::Error)]
struct Details {
    kind: ErrorKind,
    message: String,
    /// It holds `{}` in the place of each of `settings`.
    fix: &'static str,
    settings: Vec<Setting>,
    samples: Vec<usize>,
    path: Option<PathBuf>,
    /// Outermost first.
    contexts: Vec<String>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// An error of the given kind. A good message gives the cause, then the fix.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            fix: "",
            settings: Vec::new(),
            samples: Vec::new(),
            path: None,
            contexts: Vec::new(),
            source: None,
        }))
    }

    /// Wraps any error or message.
    ///
    /// An `Error` that was wrapped in burn's `DatasetError` comes back out with its kind, samples
    /// and path.
    pub fn other(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        let error = error.into();
        let message = error.to_string();
        let outermost: &(dyn std::error::Error + 'static) = &*error;
        let own = std::iter::successors(Some(outermost), |cause| cause.source())
            .find_map(|cause| cause.downcast_ref::<Self>());
        let kind = match own {
            Some(own) if own.to_string() == message => return own.clone(),
            Some(own) => own.kind(),
            None => ErrorKind::Other,
        };
        let mut wrapped = Self::new(kind, message);
        wrapped.0.source = Some(error.into());
        wrapped
    }

    /// An error for a failed read or write of `path`.
    pub fn io(path: impl AsRef<Path>, error: std::io::Error) -> Self {
        let (kind, fix) = match error.kind() {
            std::io::ErrorKind::NotFound => (ErrorKind::NotFound, "; check the path"),
            std::io::ErrorKind::PermissionDenied => (ErrorKind::Io, "; check the permissions"),
            _ => (ErrorKind::Io, ""),
        };
        let mut wrapped = Self::new(kind, format!("{error}{fix}")).with_path(path);
        wrapped.0.source = Some(Arc::new(error));
        wrapped
    }

    /// Names the file at fault, unless one is named already.
    #[must_use]
    pub fn with_path(mut self, path: impl AsRef<Path>) -> Self {
        self.0.path.get_or_insert_with(|| path.as_ref().to_owned());
        self
    }

    /// Names the samples at fault by their dataset indices, in place of any named before.
    #[must_use]
    #[doc(hidden)]
    pub fn with_samples(mut self, indices: impl Into<Vec<usize>>) -> Self {
        self.0.samples = indices.into();
        self
    }

    /// Puts a phrase before the message, such as the name of a step.
    #[must_use]
    #[doc(hidden)]
    pub fn with_context(mut self, context: impl Into<String>) -> Self {
        self.0.contexts.insert(0, context.into());
        self
    }

    /// Ends the message with a fix that has `{}` in the place of each of `settings`.
    #[doc(hidden)]
    #[must_use]
    pub fn with_fix(mut self, fix: &'static str, settings: impl Into<Vec<Setting>>) -> Self {
        (self.0.fix, self.0.settings) = (fix, settings.into());
        debug_assert_eq!(fix.matches("{}").count(), self.0.settings.len());
        self
    }

    /// The settings that the fix names.
    pub fn settings(&self) -> &[Setting] {
        &self.0.settings
    }

    /// The line that the error prints as, with each setting called what `name` calls it.
    #[doc(hidden)]
    pub fn describe(&self, name: impl Fn(Setting) -> String) -> String {
        fmt::from_fn(|f| self.0.write(f, &name)).to_string()
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file at fault, if there is one.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// The dataset indices of the samples at fault. A failed batcher names its whole batch.
    pub fn samples(&self) -> &[usize] {
        &self.0.samples
    }
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, |setting| setting.name().into())
    }
}

impl Details {
    fn write(&self, f: &mut fmt::Formatter<'_>, name: impl Fn(Setting) -> String) -> fmt::Result {
        match self.samples.as_slice() {
            [] => {}
            [index] => write!(f, "sample {index}: ")?,
            indices => write!(f, "samples {indices:?}: ")?,
        }
        if let Some(path) = &self.path {
            write!(f, "{}: ", printable(&path.to_string_lossy()))?;
        }
        for context in &self.contexts {
            write!(f, "{}: ", printable(context))?;
        }
        f.write_str(&printable(&self.message))?;
        if !self.fix.is_empty() {
            f.write_str("; ")?;
        }
        let mut names = self.settings.iter().copied().map(name);
        self.fix
            .split("{}")
            .try_for_each(|text| write!(f, "{text}{}", names.next().unwrap_or_default()))
    }
}

/// The text with escapes for whatever would break its line, reorder it or command a terminal.
pub fn printable(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control()
            || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}

// `unwrap` and an error returned from `main` print this form, so it is the readable one.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(feature = "burn-dataset")]
impl From<Error> for burn_dataset::DatasetError {
    fn from(error: Error) -> Self {
        Self::new(error)
    }
}

/// An `Error` that was wrapped comes back out whole.
#[cfg(feature = "burn-dataset")]
impl From<burn_dataset::DatasetError> for Error {
    fn from(error: burn_dataset::DatasetError) -> Self {
        Self::other(error)
    }
}
