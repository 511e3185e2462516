//! What can be wrong with a file.

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why a file gives no pixels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It breaks the standard in a way that costs pixels.
    #[error("{0}")]
    Damaged(&'static str),
    /// It has data for every pixel, but a flaw shows that some of that is wrong.
    #[error("{0}")]
    Flawed(Flaw),
    /// It is valid, but of a kind that is not read.
    #[error("{0}")]
    Unsupported(&'static str),
    /// This many bytes could not be allocated.
    #[error("{0} bytes do not fit in memory")]
    OutOfMemory(usize),
}

pub(crate) const CUT_SHORT: Error = Error::Damaged("it ends before its last row");

/// A breach of the standard in a file that still has data for every pixel. The worst comes last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Flaw {
    #[error("it has an unknown JFIF version")]
    JfifVersion,
    #[error("it has an unknown Adobe colour transform")]
    AdobeTransform,
    #[error("it is sequential, but its scan has the parameters of a progressive one")]
    ScanParameters,
    #[error("it has {0} stray byte(s) before a marker")]
    StrayBytes(usize),
    #[error("it has no end marker")]
    NoEndMarker,
    #[error("what follows its last scan is not valid")]
    InvalidEnd,
    #[error("its scans are in an impossible order")]
    Progression,
    /// The usual sign of changed bytes, after which the codes fall out of step.
    #[error("{0} bytes of a scan are left over")]
    LeftOver(usize),
}

impl Flaw {
    /// Whether the pixels can be trusted all the same.
    pub fn is_harmless(self) -> bool {
        !matches!(self, Self::Progression | Self::LeftOver(_))
    }
}
