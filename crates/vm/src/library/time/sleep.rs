//! `time.sleep`, which waits in short naps so that it notices an interrupt or a request to pause.

use std::time::{Duration, Instant};

use crate::library::flush;
use crate::machine::Machine;
use crate::runtime::{Arguments, Result, Slot};

/// The longest wait between checks for an interrupt, in seconds.
const LONGEST_NAP: f64 = 0.01;

/// Sleeping uses fuel, so that a limit on fuel still bounds how long a script can run.
const FUEL_PER_SECOND: f64 = 1000.0;

pub(super) fn sleep(machine: &mut Machine, arguments: Arguments) -> Result<Slot> {
    let Some(start) = machine.world.read_clock() else {
        return Err(machine.not_granted(arguments, "a clock"));
    };
    let is_duration = |seconds: f64| seconds.is_finite() && seconds >= 0.0;
    let seconds = machine.number_where(arguments, 0, "finite seconds from 0 up", is_duration)?;
    flush(machine)?;
    let timer = Timer::new(start);
    let mut slept = 0.0;
    while slept < seconds {
        machine.poll_interrupt()?;
        if machine.fuel.is_cancellation_due {
            break;
        }
        if machine.fuel.is_pause_requested() {
            return machine.call_again(arguments, Some(seconds - slept));
        }
        let now = timer.nap(machine, LONGEST_NAP.min(seconds - slept)).min(seconds);
        // The total depends only on `seconds`, and not on how long each nap took.
        machine.spend_any(fuel_for(now).saturating_sub(fuel_for(slept)))?;
        slept = now;
    }
    Ok(machine.nil())
}

fn fuel_for(seconds: f64) -> u64 {
    (seconds * FUEL_PER_SECOND) as u64
}

/// What measures a sleep.
enum Timer {
    /// The system's clock, from this instant. The host's clock may be simulated, and stand still.
    System(Instant),
    /// The host's clock, from this reading. WebAssembly has no other, and no way to wait but to spin.
    Host(f64),
}

impl Timer {
    fn new(reading: f64) -> Timer {
        match cfg!(all(target_family = "wasm", target_os = "unknown")) {
            true => Timer::Host(reading),
            false => Timer::System(Instant::now()),
        }
    }

    /// Waits for at most about `seconds`, and gives the seconds since the sleep began.
    fn nap(&self, machine: &mut Machine, seconds: f64) -> f64 {
        match self {
            Timer::System(start) => {
                std::thread::sleep(Duration::from_secs_f64(seconds));
                start.elapsed().as_secs_f64()
            }
            Timer::Host(start) => machine.world.read_clock().unwrap_or(f64::NAN) - start,
        }
    }
}
