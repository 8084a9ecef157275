//! The ways to run a program. None may change what the program does.

use super::Inputs;

/// Under stress, most test programs make more collections than this.
const LATEST_CHANGE_TO_STEPS: u64 = 100;

/// One way to run a program.
#[derive(Clone, Copy)]
pub struct Configuration {
    /// The first part of each test's name.
    pub name: &'static str,
    /// Whether the program goes through `vm compile` and runs from the `.bc` file.
    pub precompiled: bool,
    /// Whether allocations force collections, with the heap verified around each.
    pub stressed: bool,
    /// Whether the JIT follows the schedule of a seed.
    pub seeded: bool,
    /// Whether the program runs under `vm debug`, which steps it to its end.
    pub stepped: bool,
    collector: Option<&'static str>,
    flags: &'static [&'static str],
}

/// `vm run` with no options.
const DEFAULT: Configuration = Configuration {
    name: "default",
    precompiled: false,
    stressed: false,
    seeded: false,
    stepped: false,
    collector: None,
    flags: &[],
};

/// Every configuration, the default first.
pub const CONFIGURATIONS: [Configuration; 15] = [
    DEFAULT,
    Configuration { name: "bytecode", precompiled: true, ..DEFAULT },
    Configuration { name: "semispace", collector: Some("semispace"), ..DEFAULT },
    Configuration {
        name: "stress_generational",
        stressed: true,
        collector: Some("generational"),
        ..DEFAULT
    },
    Configuration {
        name: "stress_semispace",
        stressed: true,
        collector: Some("semispace"),
        ..DEFAULT
    },
    Configuration { name: "incremental", collector: Some("incremental"), ..DEFAULT },
    Configuration {
        name: "stress_incremental",
        stressed: true,
        collector: Some("incremental"),
        ..DEFAULT
    },
    Configuration { name: "match_dispatch", flags: &["--dispatch", "match"], ..DEFAULT },
    Configuration {
        name: "unoptimised",
        flags: &["--no-fusion", "--no-caches", "--jit", "off"],
        ..DEFAULT
    },
    Configuration { name: "eager", flags: &["--jit", "eager"], ..DEFAULT },
    Configuration {
        name: "eager_stress_generational",
        stressed: true,
        collector: Some("generational"),
        flags: &["--jit", "eager", "--jit-stress", "7"],
        ..DEFAULT
    },
    Configuration {
        name: "eager_stress_incremental",
        stressed: true,
        collector: Some("incremental"),
        flags: &["--jit", "eager"],
        ..DEFAULT
    },
    Configuration { name: "seeded", seeded: true, ..DEFAULT },
    Configuration {
        name: "seeded_stress_adaptive",
        stressed: true,
        seeded: true,
        collector: Some("adaptive"),
        ..DEFAULT
    },
    Configuration {
        name: "seeded_stress_semispace",
        stressed: true,
        seeded: true,
        collector: Some("semispace"),
        flags: &["--jit-stress", "11"],
        ..DEFAULT
    },
];

impl Configuration {
    /// Not among [`CONFIGURATIONS`], because only the language tests use it.
    #[allow(dead_code, reason = "not every test target steps")]
    pub const STEPPED: Configuration =
        Configuration { name: "stepped", stepped: true, stressed: true, ..DEFAULT };

    /// Whether even a short program is likely to be compiled.
    #[allow(dead_code, reason = "not every test target asks")]
    pub fn compiles(&self) -> bool {
        self.seeded || self.flags.contains(&"eager")
    }

    /// The options for `vm run`. A program whose own flags choose a collector keeps its choice.
    pub fn options(&self, inputs: &Inputs) -> Vec<String> {
        let Inputs { flags: own_flags, stress_interval, jit_seed, .. } = inputs;
        let mut options = own_flags.to_vec();
        options.extend(self.flags.iter().map(ToString::to_string));
        if self.seeded {
            options.extend(["--jit-seed".into(), jit_seed.to_string()]);
        }
        let chooses_collector = own_flags.iter().any(|flag| flag == "--gc" || flag == "--heap");
        if let Some(collector) = self.collector.filter(|_| !chooses_collector) {
            options.extend(["--gc".into(), collector.into()]);
            if collector == "adaptive" {
                let collections = fastrand::Rng::with_seed(*jit_seed).u64(..LATEST_CHANGE_TO_STEPS);
                options.extend(["--gc-steps-after".into(), collections.to_string()]);
            }
        }
        if self.stressed {
            options.retain(|option| option != "--gc-verify");
            options.extend([
                "--gc-stress".into(),
                stress_interval.to_string(),
                "--gc-verify".into(),
            ]);
        }
        options
    }
}
