mod allocation;
mod encoding;
mod simulator;
