//! What the standard asks of an importer. A refusal names the duty that was broken, so that an
//! audit can tell the importer's mistakes from the plant's own failures.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(feature = "audit"), allow(dead_code, reason = "some are only ever borne with"))]
pub enum Duty {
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
    LeakedState,
    FreedInstance,
    Overlap,
}
