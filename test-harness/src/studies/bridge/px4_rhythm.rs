//! Which steps PX4 answers. It does so only when its controller has run, which may be every few steps.

/// All times are in µs.
#[derive(Default)]
pub struct Rhythm {
    /// PX4's own time in its last answer. There is none while it boots.
    pub last_stamp: Option<u64>,
    /// What to add to a stamp for the time of the step that it answers.
    offset: Option<i128>,
    /// Between the last answers, the latest first.
    gaps: [u64; 4],
}

impl Rhythm {
    /// Takes in an answer that has come while the vehicle is at `time`.
    pub fn hear(&mut self, stamp: u64, time: u64) {
        let lag = i128::from(time) - i128::from(stamp);
        self.offset = Some(self.offset.map_or(lag, |least| least.min(lag)));
        self.gaps.rotate_right(1);
        self.gaps[0] = self.last_stamp.replace(stamp).map_or(0, |last| stamp.saturating_sub(last));
        // A clock that stands still or goes back says nothing of which step is meant.
        if self.gaps[0] == 0 {
            self.offset = Some(lag);
        }
    }

    /// The time of the last step that was answered.
    pub fn answered(&self) -> Option<i128> {
        Some(i128::from(self.last_stamp?) + self.offset?)
    }

    /// Whether an answer may still come for the step that has reached `time`.
    pub fn is_due(&self, time: u64) -> bool {
        let shortest = self.gaps.into_iter().min().unwrap_or(0);
        // Stamps may be rounded, so a little is taken off.
        self.answered()
            .is_none_or(|last| i128::from(time) > last + i128::from(shortest - shortest / 16))
    }
}

#[test]
fn it_learns_every_third_step_whatever_the_clocks_offset_and_unlearns_it() {
    let mut rhythm = Rhythm::default();
    (1..=5).for_each(|answer| rhythm.hear(777 + 3000 * answer, 3000 * answer));
    assert_eq!(
        [15_000, 16_000, 17_000, 18_000].map(|time| rhythm.is_due(time)),
        [false, false, false, true]
    );
    rhythm.hear(777 + 16_000, 18_000);
    assert!(rhythm.is_due(17_000));
}
