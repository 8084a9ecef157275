//! The safe layer: a client of the raw one that roots every handle and bars every store.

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
