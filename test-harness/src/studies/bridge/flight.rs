//! A vehicle that steps when its link says so.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::limits::Watch;
use super::link::{Heard, Link, Turn};
use super::logbook::Logbook;
use super::map::{Channels, Map};
use super::plan::Bridge;
use super::protocol::Protocol;
use super::sensors::Sensors;
use crate::importer::catalog::Catalog;
use crate::importer::fmu::Fmu;
use crate::importer::instance::Instance;
use crate::importer::selection::Selection;
use crate::studies::run::Run;
use crate::studies::schedule::Schedule;
use crate::studies::simulate::{Extras, Simulation};

/// A flight without a stop time is planned for this many steps. It goes on past them.
const PLANNED_STEPS: f64 = 1e8;
/// Firmware has died if the vehicle flies on for so many seconds without a word from it, or waits so long in lockstep.
const LONGEST_SILENCE: f64 = 0.5;
const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// PX4's start script for SITL tells its estimator that a fix is this many seconds old.
const PX4_GPS_DELAY: (&str, &str) = ("gps.delay_s", "0.01");

/// A bridge under way.
pub struct Flight<'f> {
    /// What was asked for and will not happen, or may not work.
    pub notes: Vec<String>,
    simulation: Simulation,
    records: bool,
    stop_time: Option<f64>,
    schedule: Option<Arc<Schedule<'f>>>,
    /// `None` only during a restart, as some FMUs allow one instance at a time.
    run: Option<Run<'f>>,
    link: Box<dyn Link>,
    heard: Heard,
    sensors: Sensors<'f>,
    channels: Channels<'f>,
    logbook: Logbook,
    /// The signals of each limit.
    watched: Vec<Selection<'f>>,
    /// When the firmware last spoke or had no reason to.
    last_word: f64,
    last_step: Instant,
    /// Since when the step has had its present length, that length, and how many there have been.
    stride: (f64, f64, f64),
    /// The time that earlier flights took, before the firmware restarted.
    earlier: f64,
}

impl Bridge {
    /// Checks every name, starts the vehicle, and only then opens the link.
    pub fn open<'f>(&self, fmu: &'f Fmu) -> Result<Flight<'f>> {
        self.check()?;
        let mut simulation = Simulation {
            output_interval: Some(self.step()),
            step_size: self.simulation.step_size.or((!fmu.can_vary_step()).then(|| self.step())),
            stop_time: None,
            ..self.simulation.clone()
        };
        let is_px4_sitl = self.protocol == Protocol::Px4 && self.serial.is_none();
        if is_px4_sitl
            && simulation.initial_state.is_none()
            && fmu.variable(PX4_GPS_DELAY.0).is_some()
        {
            simulation.start_values.insert(0, (PX4_GPS_DELAY.0.into(), PX4_GPS_DELAY.1.into()));
        }
        ensure!(
            simulation.initial_state.is_none() || self.simulation.stop_time.is_some(),
            "a flight from a saved state needs a stop time"
        );
        let start = simulation.grid(fmu, None)?.start;
        simulation.stop_time =
            self.simulation.stop_time.or(Some(start + PLANNED_STEPS * self.step()));

        let mut catalog = Catalog::new(fmu)?;
        catalog.resize(&simulation.assignments())?;
        let map = self.map.as_deref().map_or_else(|| Map::default_for(fmu), Map::read);
        let ends = map.and_then(|map| {
            Ok((Sensors::new(&map, &catalog)?, Channels::new(&map, self.protocol, &catalog)?))
        });
        let default = "the default map, which is for the RDD2; --map gives another";
        let (sensors, channels) = ends.with_context(|| {
            self.map.as_ref().map_or(default.into(), |it| it.display().to_string())
        })?;
        let (schedule, driven) =
            (simulation.schedule(&catalog)?, channels.selection.element_names());
        if let Some(name) =
            schedule.iter().flat_map(|it| it.element_names()).find(|it| driven.contains(it))
        {
            bail!("the firmware drives {name}, so the input file can't");
        }
        let mut notes =
            simulation.notes(&catalog, schedule.as_deref(), &simulation.grid(fmu, None)?);
        if self.protocol == Protocol::Px4 && sensors.are_ideal() {
            notes.push("this FMU has no barometer or magnetometer, and PX4 takes ideal ones for stale; rdd2-hil.fmu has both".into());
        }
        let watched = self
            .limits
            .iter()
            .map(|limit| catalog.select_where(&[&limit.name], |_| true))
            .collect::<Result<_>>()?;
        let run = start_run(fmu, &simulation, &schedule, self.simulation.stop_time.is_some())?;
        let mut flight = Flight {
            notes,
            simulation,
            records: self.records,
            stop_time: self.simulation.stop_time,
            schedule,
            stride: (run.time(), self.step(), 0.0),
            last_word: run.time(),
            last_step: Instant::now(),
            run: Some(run),
            link: self.open_link()?,
            heard: Heard::default(),
            sensors,
            channels,
            logbook: Logbook {
                watches: self.limits.iter().map(Watch::new).collect(),
                ..Logbook::default()
            },
            watched,
            earlier: 0.0,
        };
        flight.take_up_run().map(|()| flight)
    }
}

fn start_run<'f>(
    fmu: &'f Fmu,
    simulation: &Simulation,
    schedule: &Option<Arc<Schedule<'f>>>,
    has_stop: bool,
) -> Result<Run<'f>> {
    let instance = Instance::requested(fmu, simulation.request(fmu))?;
    // The last step is a whole one, and so may end past the stop time. ArduPilot's take up to a second.
    let overtime = simulation.output_interval.filter(|_| has_stop).map(|step| step.max(1.0));
    let mut run = simulation
        .start_on(instance, Extras { values: Vec::new(), prepared: Some(schedule), overtime })?;
    run.ramp_tolerance = None;
    Ok(run)
}

impl<'f> Flight<'f> {
    fn take_up_run(&mut self) -> Result<()> {
        let instance = &mut self.run.as_mut().context("the restart failed")?.instance;
        self.sensors.sensed.time = f64::INFINITY;
        self.sensors.read(instance)?;
        instance.recall_arrays(&self.channels.selection)?;
        instance.complete_arrays(&mut self.channels.selection);
        self.stride = (instance.time(), self.stride.1, 0.0);
        self.last_word = instance.time();
        self.watch()
    }

    fn watch(&mut self) -> Result<()> {
        let instance = &mut self.run.as_mut().context("the restart failed")?.instance;
        self.logbook
            .watches
            .iter_mut()
            .zip(&mut self.watched)
            .try_for_each(|(watch, selection)| watch.look(instance, selection))
    }

    /// Waits a short while for the firmware. Says whether there was a step, and so a new row.
    pub fn advance(&mut self) -> Result<bool> {
        let frames = self.heard.tally.frames;
        let has_stepped = self.take_turn();
        let (sensed, tally) = (&self.sensors.sensed, &self.heard.tally);
        // Without a gyroscope, firmware has nothing new to say.
        if tally.frames > frames || !sensed.gyro.is_valid {
            self.last_word = sensed.time;
        }
        let is_silent = sensed.time - self.last_word > LONGEST_SILENCE + self.stride.1
            || self.has_waited_in_vain();
        (self.logbook.time, self.logbook.step, self.logbook.tally) =
            (sensed.time, self.stride.1, tally.clone());
        self.logbook.silent_since = is_silent.then_some(self.last_word);
        has_stepped
    }

    fn has_waited_in_vain(&self) -> bool {
        self.heard.tally.frames > 0
            && self.last_step.elapsed().as_secs_f64() > LONGEST_WAIT.as_secs_f64() + self.stride.1
    }

    fn take_turn(&mut self) -> Result<bool> {
        let step = match self.link.listen(self.sensors.sensed.time, &mut self.heard)? {
            Turn::Wait => return Ok(false),
            Turn::Step(step) => step,
            Turn::Restart(step) => self.restart().map(|()| step)?,
        };
        let run = self.run.as_mut().context("the restart failed")?;
        // Counting steps keeps the rounding from adding up.
        self.stride = if step == self.stride.1 {
            (self.stride.0, step, self.stride.2 + 1.0)
        } else {
            (run.time(), step, 1.0)
        };
        let (rate, (since, _, count)) = (step.recip().round(), self.stride);
        if self.simulation.step_size == self.simulation.output_interval {
            run.fix_step(since, step);
        }
        self.channels.follow(&self.heard.outputs);
        run.instance.write(&self.channels.selection)?;
        run.move_to(since + if rate.recip() == step { count / rate } else { count * step })?;
        self.sensors.read(&mut run.instance)?;
        self.link.answer(&self.sensors.sensed, &mut self.heard.tally)?;
        // The firmware has its answer, so the rest is done during its turn.
        if self.records {
            run.read_row()?;
        }
        self.last_step = Instant::now();
        self.watch().map(|()| true)
    }

    fn restart(&mut self) -> Result<()> {
        let (time, mut old) = (self.time(), self.run.take().context("the restart failed")?);
        let fmu = old.instance.fmu();
        old.instance.terminate().map(|()| drop(old))?;
        let run = self.run.insert(start_run(
            fmu,
            &self.simulation,
            &self.schedule,
            self.stop_time.is_some(),
        )?);
        self.earlier = time - run.time();
        self.heard.tally.restarts += 1;
        self.take_up_run()
    }

    /// Whether the stop time has come or never will, or the FMU has ended the run.
    pub fn has_ended(&self) -> bool {
        let is_over = |stop: f64| self.sensors.sensed.time >= stop - 1e-6 * self.stride.1;
        self.stop_time.is_some_and(|stop| {
            is_over(stop) || self.logbook.silent_since.is_some() && self.has_waited_in_vain()
        }) || self.run.as_ref().is_none_or(|run| run.instance.progress().has_ended)
    }

    /// The time of the present row. Unlike the vehicle's, it goes on through a restart.
    pub fn time(&self) -> f64 {
        self.earlier + self.sensors.sensed.time
    }

    /// The values of the present row.
    pub fn outputs(&self) -> Result<&Selection<'f>> {
        Ok(self.run.as_ref().context("the restart failed")?.outputs())
    }

    /// Where the link is, and with whom.
    pub fn link(&self) -> String {
        self.link.describe()
    }

    /// The vehicle's time, speed and height.
    pub fn motion(&self) -> [f64; 3] {
        let sensed = &self.sensors.sensed;
        [sensed.time, sensed.velocity.norm(), -sensed.position.z]
    }

    /// How it has gone so far.
    pub fn logbook(&self) -> &Logbook {
        &self.logbook
    }

    /// `fmi3Terminate`.
    pub fn land(&mut self) -> Result<()> {
        self.run.iter_mut().try_for_each(|run| run.instance.terminate())
    }
}
