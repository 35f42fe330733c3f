//! The functions that change the mode.

use crate::abi::guard::guarded;
use crate::instance::Mode;

guarded! {
    #[ExitInitialization]
    fn fmi2ExitInitializationMode | fmi3ExitInitializationMode(instance) {
        instance.exit_initialization()
    }

    #[EnterEvent]
    fn fmi2EnterEventMode | fmi3EnterEventMode(instance) {
        instance.enter_event_mode()
    }

    #[EnterContinuous]
    fn fmi2EnterContinuousTimeMode | fmi3EnterContinuousTimeMode(instance) {
        instance.enter(Mode::Continuous);
        Ok(())
    }

    #[Terminate]
    fn fmi2Terminate | fmi3Terminate(instance) {
        instance.enter(Mode::Terminated);
        Ok(())
    }

    #[Anytime]
    fn fmi2Reset | fmi3Reset(instance) {
        instance.reset()
    }
}
