//! Other languages' interpreters, which run the programs' twins.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};
use clap::ValueEnum;

use crate::engine::{Engine, Language};

#[derive(Clone, Copy, ValueEnum)]
pub enum Peer {
    LuajitJoff,
    Luajit,
    #[value(name = "lua5.4")]
    Lua,
    NodeJitless,
    Node,
    Bun,
}

/// Where a peer's program is. Its text is `PROGRAM=PATH`.
#[derive(Clone)]
pub struct Location {
    program: String,
    path: PathBuf,
}

impl FromStr for Location {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (program, path) = text.split_once('=').context("expected PROGRAM=PATH")?;
        let is_known = Peer::value_variants().iter().any(|peer| peer.program() == program);
        ensure!(is_known, "no peer's program is named '{program}'");
        Ok(Self { program: program.into(), path: path.into() })
    }
}

impl Peer {
    /// The peers that compile to machine code, of which the fastest on each program is the one to beat.
    pub const JITS: [Self; 3] = [Self::Bun, Self::Node, Self::Luajit];

    /// The peers asked for, or else all that are installed. It is an error if one that was asked
    /// for, or given a location, can't be run.
    pub fn find(wanted: &[Self], locations: &[Location]) -> Result<Vec<Engine>> {
        let mut engines = Vec::new();
        for peer in if wanted.is_empty() { Self::value_variants() } else { wanted } {
            let location = locations.iter().rfind(|location| location.program == peer.program());
            let path = location.map(|location| location.path.as_path());
            match Engine::installed(peer.label(), peer.language(), path) {
                Err(_) if wanted.is_empty() && location.is_none() => {}
                engine => engines.push(engine?),
            }
        }
        Ok(engines)
    }

    /// Its position among `engines`.
    pub fn among(self, engines: &[Engine]) -> Option<usize> {
        engines.iter().position(|engine| engine.label == self.label() && engine.language.is_peer())
    }

    /// Its name in tables, which is also its command.
    fn label(self) -> &'static str {
        match self {
            Self::LuajitJoff => "luajit -joff",
            Self::Luajit => "luajit",
            Self::Lua => "lua5.4",
            Self::NodeJitless => "node --jitless",
            Self::Node => "node",
            Self::Bun => "bun",
        }
    }

    fn program(self) -> &'static str {
        self.label().split(' ').next().unwrap_or_default()
    }

    fn language(self) -> Language {
        match self {
            Self::LuajitJoff | Self::Luajit => Language::LuaJit,
            Self::Lua => Language::Lua,
            Self::NodeJitless | Self::Node | Self::Bun => Language::JavaScript,
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_location_serves_every_peer_of_its_program() {
        let locations = ["node=/bin/echo".parse().unwrap()];
        let engines = Peer::find(&[Peer::Node, Peer::NodeJitless], &locations).unwrap();
        let programs = engines.iter().map(|engine| engine.bare_command().get_program().to_owned());
        assert!(programs.eq(["/bin/echo"; 2]));
        assert_eq!(Peer::NodeJitless.among(&engines), Some(1));
    }

    #[test]
    fn a_wrong_location_is_an_error() {
        assert!("deno=/bin/echo".parse::<Location>().is_err());
        assert!("bun".parse::<Location>().is_err());
        assert!(Peer::find(&[], &["bun=/no/such/bun".parse().unwrap()]).is_err());
    }
}
