//! Each library's public API is what its file in `listings/` says.
//!
//! ```sh
//! cargo test --manifest-path tests/api/Cargo.toml --target-dir target
//! ```

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use similar::TextDiff;

/// Set this to write the listings instead of comparing them.
const BLESS: &str = "CHENEY_BLESS";

/// Auto traits that stable Rust can't name, and so no user can rely on.
const UNSTABLE_TRAITS: [&str; 3] =
    ["::Freeze for", "::UnsafeUnpin for", "::StructuralPartialEq for"];

fn here() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn cargo(arguments: &[&str]) -> Vec<u8> {
    let mut command = Command::new(env!("CARGO"));
    command.args(arguments).current_dir(here().join("../.."));
    let output = command.env("RUSTDOC", here().join("rustdoc-json")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

struct Library<'a> {
    package: &'a Value,
    docs: PathBuf,
}

impl Library<'_> {
    fn name(&self) -> &str {
        self.package["name"].as_str().unwrap()
    }

    /// The public items with only this feature on.
    fn items(&self, feature: &str) -> Vec<String> {
        let (name, stem) = (self.name(), self.name().replace('-', "_"));
        let json = self.docs.join(format!("{stem}.json"));
        // Cargo runs rustdoc only if the page is missing or stale, and knows nothing of the JSON.
        for old in [&json, &self.docs.join(stem).join("index.html")] {
            fs::remove_file(old).ok();
        }
        cargo(&["rustdoc", "--lib", "-p", name, "--no-default-features", "--features", feature]);
        let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build();
        let api = api.expect("this release of `public-api` should read this Rust's JSON");
        let items = api.items().map(ToString::to_string);
        items.filter(|item| !UNSTABLE_TRAITS.iter().any(|name| item.contains(name))).collect()
    }

    /// The items without any feature, and then those that each feature adds or takes away.
    fn listing(&self) -> String {
        let base = self.items("");
        let mut lines = base.clone();
        for (feature, enabled) in self.package["features"].as_object().unwrap() {
            if feature == "default" {
                // A line for each, so that one more default only adds to the listing.
                let defaults = enabled.as_array().unwrap().iter();
                lines.extend(defaults.map(|name| format!("\n[feature default = [{name}]]")));
                continue;
            }
            lines.push(format!("\n[feature {feature} = {enabled}]"));
            let with_feature = self.items(feature);
            lines.extend(only_in(&with_feature, &base).cloned());
            lines.extend(only_in(&base, &with_feature).map(|item| format!("without {item}")));
        }
        lines.join("\n") + "\n"
    }
}

fn only_in<'a>(items: &'a [String], others: &'a [String]) -> impl Iterator<Item = &'a String> {
    let others: HashSet<_> = others.iter().collect();
    items.iter().filter(move |item| !others.contains(item))
}

/// One that is marked `internal` is published only for the others' sake, and promises nothing.
fn is_published_library(package: &Value) -> bool {
    let targets = package["targets"].as_array().unwrap();
    package["publish"].is_null()
        && package["metadata"]["internal"].is_null()
        && targets.iter().any(|target| target["kind"][0] == "lib")
}

#[test]
fn the_public_api_is_as_listed() {
    let workspace = cargo(&["metadata", "--no-deps", "--format-version", "1"]);
    let workspace: Value = serde_json::from_slice(&workspace).unwrap();
    let docs = Path::new(workspace["target_directory"].as_str().unwrap()).join("doc");
    let packages = workspace["packages"].as_array().unwrap().iter();
    let libraries: Vec<_> = packages.filter(|package| is_published_library(package)).collect();

    let mut differences = String::new();
    for &package in &libraries {
        let library = Library { package, docs: docs.clone() };
        let file = here().join(format!("listings/{}.txt", library.name()));
        let actual = library.listing();
        if env::var_os(BLESS).is_some() {
            fs::write(&file, &actual).unwrap();
        }
        let listed = fs::read_to_string(&file).unwrap_or_default();
        let diff = TextDiff::from_lines(&listed, &actual);
        differences += &diff.unified_diff().header(&file.to_string_lossy(), "now").to_string();
    }
    assert!(
        differences.is_empty(),
        "The public API has changed:\n\n{differences}\n\
         Whatever is listed is kept for good. If this only adds what is meant to be kept, run this \
         test again with {BLESS}=1 and commit the listings."
    );
    let listings = fs::read_dir(here().join("listings")).unwrap().count();
    assert_eq!(listings, libraries.len(), "a library that is listed has gone");
}
