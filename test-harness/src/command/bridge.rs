//! `fmu-harness bridge`.

use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use test_harness::bridge::{Flight, Limit, Protocol};
use test_harness::{ResultWriter, Table, Value, say};

use super::arguments::RunArguments;
use super::child::Supervisor;
use super::parsers::{assignment, svg_path};
use super::paths::Files;

const STATUS_PERIOD: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
#[command(mut_arg("stop_time", |it| it.help("End the flight then [default: at an interrupt]")))]
#[command(mut_arg("output_interval", |it| it.help("The step [default: ArduPilot's wish, 4 ms for PX4, 2 ms for Betaflight]")))]
pub struct Bridge {
    #[command(flatten)]
    pub run: RunArguments,
    /// The firmware's link
    #[arg(long, ignore_case = true)]
    protocol: Protocol,
    /// Where to listen; with --serial, for the ground station [default: the protocol's port on loopback]
    #[arg(long, value_name = "ADDRESS:PORT", value_parser = address)]
    listen: Option<SocketAddr>,
    /// The FMU's signals, frames and channels [default: the RDD2's]
    #[arg(long, value_name = "FILE.toml")]
    map: Option<PathBuf>,
    /// Fail unless a signal stays in this range, always or between two times; repeatable
    #[arg(long, value_name = "NAME=LOW:HIGH[@FROM:TO]", value_parser = limit)]
    limit: Vec<Limit>,
    /// Betaflight's sticks: a CSV with time, roll, pitch, throttle, yaw and aux1 to aux12, in µs
    #[arg(long, value_name = "FILE")]
    sticks: Option<PathBuf>,
    /// Where Betaflight takes the state; the sticks go to the next port [default: 127.0.0.1:9003]
    #[arg(long, value_name = "ADDRESS:PORT", value_parser = address)]
    firmware: Option<SocketAddr>,
    /// Fly PX4 on a board at this serial port, in real time
    #[arg(long, value_name = "DEVICE")]
    serial: Option<PathBuf>,
    /// The serial port's speed
    #[arg(long, default_value_t = 921_600, requires = "serial")]
    baud: u32,
    /// Where the board's other traffic goes [default: 127.0.0.1:14550]
    #[arg(long, value_name = "ADDRESS:PORT", value_parser = address, requires = "serial")]
    ground_station: Option<SocketAddr>,
    /// Record a row after each step
    #[arg(long, value_name = "FILE")]
    output_file: Option<PathBuf>,
    /// Draw the recorded signals
    #[arg(long, value_name = "FILE.svg", value_parser = svg_path)]
    plot: Option<PathBuf>,
}

fn address(text: &str) -> Result<SocketAddr> {
    text.replace("localhost:", "127.0.0.1:")
        .parse()
        .ok()
        .context("write an IP address and a port, such as 127.0.0.1:9002")
}

fn limit(text: &str) -> Result<Limit> {
    let (name, ranges) = assignment(text)?;
    let (values, times) = ranges.split_once('@').unwrap_or((&ranges, ":"));
    Ok(Limit { name, values: range(values)?, times: range(times)? })
}

/// An end that is left out is open.
fn range(text: &str) -> Result<RangeInclusive<f64>> {
    let (low, high) =
        text.split_once(':').context("write NAME=LOW:HIGH or NAME=LOW:HIGH@FROM:TO")?;
    let end =
        |text: &str, open| if text.trim().is_empty() { Ok(open) } else { text.trim().parse() };
    let range = end(low, f64::NEG_INFINITY)?..=end(high, f64::INFINITY)?;
    ensure!(!range.is_empty(), "a range must go from low to high");
    Ok(range)
}

impl Bridge {
    pub fn files(&self) -> Files<'_> {
        let mut files = self.run.files(&self.output_file);
        files.read.extend(self.map.iter().chain(&self.sticks));
        files.written.extend(&self.plot);
        Files { prints: true, ..files }
    }

    /// Gives the exit status.
    pub fn run(self, supervisor: &Supervisor) -> Result<u8> {
        let (fmu, simulation) = self.run.open()?;
        let records = self.output_file.is_some() || self.plot.is_some();
        if !records && !simulation.output_variables.is_empty() {
            say("warning: --output-variable has no effect without --output-file or --plot");
        }
        let bridge = test_harness::bridge::Bridge {
            simulation,
            records,
            protocol: self.protocol,
            listen: self.listen,
            map: self.map.clone(),
            limits: self.limit.clone(),
            sticks: self.sticks.as_ref().map(Table::read).transpose()?,
            firmware: self.firmware,
            serial: self.serial.clone().map(|device| (device, self.baud)),
            ground_station: self.ground_station,
        };
        let mut flight = bridge.open(&fmu)?;
        flight.notes.iter().for_each(|note| say(format_args!("warning: {note}")));
        if let Some(path) = &self.plot {
            supervisor.start_plot(path, flight.outputs()?, &fmu, true)?;
        }
        supervisor.keep_logbook(flight.logbook())?;
        say(flight.link());
        self.fly(&mut flight, supervisor)?;
        flight.land().map(|()| (!flight.logbook().verdicts().0).into())
    }

    fn fly(&self, flight: &mut Flight, supervisor: &Supervisor) -> Result<()> {
        let names = ["time"]
            .into_iter()
            .chain(flight.outputs()?.signals().iter().map(|it| it.name.as_str()));
        let mut writer = self
            .output_file
            .as_deref()
            .map(|path| ResultWriter::new(supervisor.rows(Some(path)), names))
            .transpose()?;
        let status = ProgressBar::new_spinner()
            .with_style(ProgressStyle::with_template("{wide_msg}")?)
            .with_finish(ProgressFinish::AndClear);
        let (mut shown, mut has_row) = ((Instant::now(), flight.time()), true);
        loop {
            if let Some(writer) = writer.as_mut().filter(|_| has_row) {
                writer.row(
                    [&[Value::Float(flight.time())][..]]
                        .into_iter()
                        .chain(flight.outputs()?.cells()),
                )?;
                writer.flush()?;
            }
            if has_row && self.plot.is_some() {
                supervisor.plot_sample(flight.time(), flight.outputs()?);
            }
            if flight.has_ended() {
                return Ok(());
            }
            // An interrupt is the way to end a flight that has no stop time.
            if let Err(interrupt) = supervisor.check_interrupt() {
                return self.run.stop_time.map_or(Ok(()), |_| {
                    Err(interrupt.context(format!("at t = {}", flight.time())))
                });
            }
            if !status.is_hidden() && shown.0.elapsed() > STATUS_PERIOD {
                let ([time, speed, height], pace) =
                    (flight.motion(), (flight.time() - shown.1) / shown.0.elapsed().as_secs_f64());
                status.set_message(format!("{}; t = {time:.1} s at {pace:.1}x real time, {speed:.1} m/s, height {height:.2} m", flight.link()));
                shown = (Instant::now(), flight.time());
            }
            let advanced = flight.advance();
            supervisor.keep_logbook(flight.logbook())?;
            has_row = advanced?;
        }
    }
}
