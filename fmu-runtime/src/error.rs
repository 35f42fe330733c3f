//! The one error type.

use std::fmt;

/// A refusal or a failure, as a sentence for the importer's log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Cause>);

/// Boxed, so that a result fits one register.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Cause {
    message: String,
    is_about_values: bool,
}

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
        lazily(|| message.to_string())
    }

    /// Marks a call that was in order, but met a number that the plant can't work with.
    pub(crate) fn about_values(mut self) -> Self {
        self.0.is_about_values = true;
        self
    }

    pub(crate) fn is_about_values(&self) -> bool {
        self.0.is_about_values
    }
}

/// Takes a closure so that the path without an error need not put the message's values in memory.
#[cold]
pub fn lazily(message: impl FnOnce() -> String) -> Error {
    Error(Cause { message: message(), is_about_values: false }.into())
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.message)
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
