//! The one error type.

use std::fmt;

/// A refusal or a failure, as a sentence for the importer's log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Cause>);

/// Boxed, so that a result fits one register.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Cause {
    message: String,
    kind: Kind,
}

/// Why a call failed, as far as that decides its status or who is to blame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "audit"), allow(dead_code, reason = "only an audit fails on purpose"))]
pub(crate) enum Kind {
    /// The model can't do what it was rightly asked.
    Model,
    /// The call was in order, but met a number that the plant can't work with.
    Values,
    /// The importer broke a rule.
    Misuse(Rule),
    /// Nothing has changed, and the importer may try something else.
    Discard,
    Fatal,
}

/// A rule of the standard that binds the importer. A refusal names the one that was broken, so that
/// an audit can tell the importer's mistakes from the plant's own failures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(feature = "audit"), allow(dead_code, reason = "only an audit checks some of them"))]
pub enum Rule {
    Instantiation,
    ResourcePath,
    SecondInstance,
    LogCategory,
    WrongState,
    Unsupported,
    NullPointer,
    UnknownReference,
    WrongType,
    WrongCount,
    NotSettable,
    EarlyGet,
    GetAfterSet,
    StepSize,
    FixedStep,
    SkippedTime,
    BackwardTime,
    PastStopTime,
    IgnoredEvent,
    UnfinishedEvent,
    IgnoredJump,
    UncompletedStep,
    AfterEnd,
    AfterDiscard,
    AfterError,
    AfterFatal,
    StaleState,
    BrokenPromise,
    FreedInstance,
    Overlap,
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

    pub(crate) fn of_kind(mut self, kind: Kind) -> Self {
        self.0.kind = kind;
        self
    }

    pub(crate) fn about_values(self) -> Self {
        self.of_kind(Kind::Values)
    }

    pub(crate) fn breaking(self, rule: Rule) -> Self {
        self.of_kind(Kind::Misuse(rule))
    }

    pub(crate) fn kind(&self) -> Kind {
        self.0.kind
    }
}

/// Takes a closure so that the path without an error need not put the message's values in memory.
#[cold]
pub fn lazily(message: impl FnOnce() -> String) -> Error {
    Error(Cause { message: message(), kind: Kind::Model }.into())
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

/// The same for a [`Rule`] of the importer, which comes first.
macro_rules! demand {
    ($rule:ident, $condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            let error = $crate::error::lazily(move || format!($($message)+));
            return Err(error.breaking($crate::error::Rule::$rule));
        }
    };
}
pub(crate) use demand;
