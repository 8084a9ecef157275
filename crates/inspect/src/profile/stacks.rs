//! A profile as weighted stacks, in the forms that other tools read.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{COLLECTOR, Names, Profile, Stack};

/// The weight of each stack, keyed by its names from the outermost call in. The map's order puts
/// stacks with a common prefix together, which the flame graph relies on.
pub(super) type Weights<'a> = BTreeMap<Vec<&'a str>, u64>;

/// Weighs each stack by its time, in microseconds.
pub(super) fn by_time(profile: &Profile) -> Weights<'_> {
    let mut weights = weigh(profile, None, |stack| stack.running.as_micros() as u64);
    weights.extend(weigh(profile, Some(COLLECTOR), |stack| stack.collecting.as_micros() as u64));
    weights
}

fn weigh<'a>(
    profile: &'a Profile,
    leaf: Option<&'a str>,
    weight: fn(&Stack) -> u64,
) -> Weights<'a> {
    let mut weights = Weights::new();
    for stack in profile.stacks.iter().filter(|stack| weight(stack) > 0) {
        let names = stack.functions.iter().map(|&function| &*profile.functions[function]);
        *weights.entry(names.chain(leaf).collect()).or_default() += weight(stack);
    }
    weights
}

/// Writes folded stacks. That format can't escape `;`, so one in a name becomes `,`.
pub(super) fn folded(profile: &Profile) -> String {
    let lines = by_time(profile).into_iter().map(|(stack, weight)| {
        let names: Vec<_> = stack.iter().map(|name| name.replace(';', ",")).collect();
        format!("{} {weight}\n", names.join(";"))
    });
    lines.collect()
}

pub(super) fn speedscope(profile: &Profile) -> String {
    let mut frames = Names::default();
    let mut sampled = |name: &str, unit: &str, weights: Weights| {
        let mut number = |name: &&str| frames.number((*name).to_owned());
        let samples: Vec<Vec<_>> =
            weights.keys().map(|it| it.iter().map(&mut number).collect()).collect();
        json!({
            "type": "sampled", "name": name, "unit": unit,
            "startValue": 0, "endValue": weights.values().sum::<u64>(),
            "samples": samples, "weights": weights.values().collect::<Vec<_>>(),
        })
    };
    let profiles = [
        sampled("Time", "microseconds", by_time(profile)),
        sampled("Allocation", "bytes", weigh(profile, None, |stack| stack.bytes)),
    ];
    let frames: Vec<Value> = frames.names.iter().map(|name| json!({ "name": name })).collect();
    let schema = "https://www.speedscope.app/file-format-schema.json";
    json!({ "$schema": schema, "shared": { "frames": frames }, "profiles": profiles }).to_string()
}
