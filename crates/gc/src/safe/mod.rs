//! The safe layer: a client of the raw layer that roots every handle and applies every barrier.

mod error;
mod heap;
mod hosts;
mod roots;
mod shield;
mod value;
mod view;

pub use error::Error;
pub use heap::Heap;
pub use roots::Root;
pub use value::Value;
pub use view::View;
