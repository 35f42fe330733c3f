//! A vehicle that steps when its link says so.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::limits::Watch;
use super::link::{Heard, Link, Tally, Turn};
use super::map::{Channels, Map};
use super::sensors::Sensors;
use super::{Bridge, Protocol};
use crate::importer::catalog::Catalog;
use crate::importer::fmu::Fmu;
use crate::importer::instance::Instance;
use crate::importer::selection::Selection;
use crate::studies::run::Run;
use crate::studies::schedule::Schedule;
use crate::studies::simulate::{Extras, Simulation};

/// A flight without a stop time is planned for this many steps. It goes on past them.
const PLANNED_STEPS: f64 = 1e8;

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
    watches: Vec<Watch<'f>>,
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
            stop_time: None,
            ..self.simulation.clone()
        };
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
        let watches =
            self.limits.iter().map(|limit| Watch::new(limit, &catalog)).collect::<Result<_>>()?;
        let run = start_run(fmu, &simulation, &schedule, self.simulation.stop_time.is_some())?;
        let mut flight = Flight {
            notes,
            simulation,
            records: self.records,
            stop_time: self.simulation.stop_time,
            schedule,
            stride: (run.time(), self.step(), 0.0),
            run: Some(run),
            link: self.open_link()?,
            heard: Heard::default(),
            sensors,
            channels,
            watches,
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
    let instance = Instance::requested(fmu, simulation.request(fmu), &[])?;
    // The last step is a whole one, and so may end past the stop time. ArduPilot's take up to a second.
    let overtime = simulation.output_interval.filter(|_| has_stop).map(|step| step.max(1.0));
    simulation.start_on(instance, Extras { values: Vec::new(), prepared: Some(schedule), overtime })
}

impl<'f> Flight<'f> {
    fn take_up_run(&mut self) -> Result<()> {
        let instance = &mut self.run.as_mut().context("the restart failed")?.instance;
        self.sensors.sensed.time = f64::INFINITY;
        self.sensors.read(instance)?;
        instance.recall_arrays(&self.channels.selection)?;
        instance.complete_arrays(&mut self.channels.selection);
        self.stride = (instance.time(), self.stride.1, 0.0);
        self.watches.iter_mut().try_for_each(|watch| watch.look(instance))
    }

    /// Waits a short while for the firmware. Says whether there was a step, and so a new row.
    pub fn advance(&mut self) -> Result<bool> {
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
        self.channels.follow(&self.heard.outputs);
        run.instance.write(&self.channels.selection)?;
        run.move_to(since + if rate.recip() == step { count / rate } else { count * step })?;
        self.sensors.read(&mut run.instance)?;
        self.link.answer(&self.sensors.sensed, &mut self.heard.tally)?;
        // The firmware has its answer, so the rest is done during its turn.
        if self.records {
            run.read_row()?;
        }
        self.watches.iter_mut().try_for_each(|watch| watch.look(&mut run.instance)).map(|()| true)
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

    /// Whether the stop time has come, or the FMU has ended the run.
    pub fn has_ended(&self) -> bool {
        let is_over = |stop: f64| self.sensors.sensed.time >= stop - 1e-6 * self.stride.1;
        self.stop_time.is_some_and(is_over)
            || self.run.as_ref().is_none_or(|run| run.instance.progress().has_ended)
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

    /// What has passed over the link.
    pub fn tally(&self) -> &Tally {
        &self.heard.tally
    }

    /// For each limit, whether it held, and a line that says so.
    pub fn verdicts(&self) -> Vec<(bool, String)> {
        self.watches.iter().map(|watch| watch.verdict(1e-6 * self.stride.1)).collect()
    }

    /// `fmi3Terminate`.
    pub fn land(&mut self) -> Result<()> {
        self.run.iter_mut().try_for_each(|run| run.instance.terminate())
    }
}
