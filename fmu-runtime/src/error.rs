//! The one error type.

use std::fmt;

/// A refusal or a failure, as a sentence for the importer's log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(#[allow(clippy::box_collection, reason = "fits one register")] Box<String>);

/// The result of anything that can refuse or fail.
pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    /// An error with this message. Name the variable, its value and the rule that it breaks.
    #[inline]
    pub fn new(message: impl fmt::Display) -> Self {
        Self::formatted(&message)
    }

    #[cold]
    fn formatted(message: &dyn fmt::Display) -> Self {
        Self(message.to_string().into())
    }
}

/// Takes a closure so that the path without an error need not put the message's values in memory.
#[cold]
pub fn lazily(message: impl FnOnce() -> String) -> Error {
    Error(message().into())
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Returns an [`Error`] with the formatted message unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::__private::lazily(move || format!($($message)+)));
        }
    };
}
