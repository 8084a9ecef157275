//! Passing binary data as bytes. A `Vec<u8>` would be a list of numbers.

use super::Context;
use super::context::Place;
use super::convert::{BLOCK_BYTES, expected, from_value, into_value};
use crate::runtime::{Slot, Val, Wanted};

/// Binary data, which a script sees as its own `Bytes` type and not as a list. It is copied in both
/// directions.
///
/// With the `serde` feature, it may be a field of a struct.
///
/// ```
/// use cheney_vm::{Bytes, Vm};
///
/// let mut vm = Vm::new()?;
/// let packet = vm.value(Bytes(vec![1, 255]))?;
/// assert_eq!(vm.call_method::<String>(&packet, "hex", ())?, "01ff");
/// assert_eq!(vm.convert::<Bytes>(&packet)?.0, [1, 255]);
/// # Ok::<(), cheney_vm::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bytes(pub Vec<u8>);

#[inline]
pub(super) fn bytes_of(value: Val<'_>) -> super::Result<&[u8]> {
    value.as_bytes().ok_or_else(|| expected("bytes", value))
}

impl Context<'_> {
    pub(super) fn push_bytes(&mut self, data: &[u8]) -> super::Result<Slot> {
        self.machine.spend_on_bytes(data.len())?;
        let bytes = self.machine.bytes(data.len())?;
        self.machine.bytes_append(bytes, data)?;
        Ok(bytes)
    }
}

into_value!([] Bytes as "bytes", |Bytes(data), context| context.push_bytes(&data)?);
into_value!([] &Bytes as "bytes", |Bytes(data), context| context.push_bytes(data)?);
from_value!([] Bytes, Wanted::Bytes, |context, slot| {
    let length = bytes_of(context.machine.get(slot))?.len();
    context.pay_to_copy(BLOCK_BYTES + length)?;
    Ok(Bytes(context.machine.bytes_at(slot).to_vec()))
});
