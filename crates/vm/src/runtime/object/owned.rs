//! Charging host objects for the memory that their Rust values own.
//!
//! Growth is seen only after it has happened, so it can't be refused. If it passes the limit, as
//! much is charged as leaves the VM room to work, and the rest is a debt. Scripts may go on
//! changing host objects after one such overrun, so that they can shrink the debtor. After a second
//! they may not, until the debts are paid or the debtors are dead.

use cheney_gc::OutOfMemory;

use crate::runtime::{Result, Runtime, Slot};

/// The share of the limit that a debt leaves free, so that a script can let go of the debtor.
const SPARED_SHARE: usize = 16;
const MOST_OVERRUNS: usize = 2;

/// What one host object owns.
#[derive(Clone, Copy, Default)]
pub(super) struct Owned {
    /// The bytes that it last said it owned.
    reported: usize,
    /// The part of those that has been charged.
    pub charged: usize,
}

impl Owned {
    pub fn paid(bytes: usize) -> Owned {
        Owned { reported: bytes, charged: bytes }
    }
}

/// Host objects, by their indexes in the side table. One may since have died.
#[derive(Clone, Default)]
pub(super) struct Unsettled {
    /// Those that may have changed since they were last asked.
    changed: Vec<usize>,
    /// One entry for each overrun.
    debtors: Vec<usize>,
}

impl Runtime {
    /// Has the next [`Runtime::flush_host_charges`] ask a host object what it owns.
    pub fn note_host_change(&mut self, object: Slot) {
        let token = self.get(object).token();
        self.realm.hosts.unsettled.changed.extend(token);
    }

    /// Charges or refunds the host objects that have changed.
    #[inline]
    pub fn flush_host_charges(&mut self) -> Result<()> {
        if self.realm.hosts.unsettled.changed.is_empty() { Ok(()) } else { self.settle_changed() }
    }

    /// Fails unless a script may change a host object.
    #[inline]
    pub fn admit_host_change(&mut self) -> Result<()> {
        match self.realm.hosts.unsettled.debtors.len() < MOST_OVERRUNS {
            true => Ok(()),
            false => self.pay_debts(),
        }
    }

    #[inline(never)]
    fn settle_changed(&mut self) -> Result<()> {
        while let Some(token) = self.realm.hosts.unsettled.changed.pop() {
            let Some(record) = self.realm.hosts.record_mut(token) else { continue };
            let Some(now) = record.data.owned_bytes() else { continue };
            let Owned { reported, charged } = record.owned;
            record.owned = Owned { reported: now, charged: charged.min(now) };
            self.refund(charged.saturating_sub(now));
            if now > reported
                && let Err(why) = self.pay_debt(token)
            {
                self.overrun(token);
                return Err(self.halt(why));
            }
        }
        Ok(())
    }

    fn debt(&mut self, token: usize) -> usize {
        let record = self.realm.hosts.record_mut(token);
        record.map_or(0, |record| record.owned.reported - record.owned.charged)
    }

    /// Charges a host object, if that leaves `spared` bytes free. Charging may find it dead.
    fn pay(
        &mut self,
        token: usize,
        bytes: usize,
        spared: usize,
    ) -> std::result::Result<(), OutOfMemory> {
        let charged = self.try_charge(bytes.saturating_add(spared));
        match self.realm.hosts.record_mut(token) {
            Some(record) if charged.is_ok() => {
                record.owned.charged += bytes;
                self.refund(spared);
            }
            Some(_) => return charged,
            None if charged.is_ok() => self.refund(bytes + spared),
            None => {}
        }
        Ok(())
    }

    fn pay_debt(&mut self, token: usize) -> std::result::Result<(), OutOfMemory> {
        match self.debt(token) {
            0 => Ok(()),
            debt => self.pay(token, debt, 0),
        }
    }

    #[cold]
    fn pay_debts(&mut self) -> Result<()> {
        for token in self.realm.hosts.unsettled.debtors.clone() {
            self.pay_debt(token).map_err(|why| self.halt(why))?;
        }
        self.realm.hosts.unsettled.debtors.clear();
        Ok(())
    }

    /// Records a debt, and pays what fits. Each refusal costs a collection, so the steps are few.
    #[cold]
    fn overrun(&mut self, token: usize) {
        let mut debtors = std::mem::take(&mut self.realm.hosts.unsettled.debtors);
        debtors.retain(|&debtor| self.debt(debtor) > 0);
        debtors.push(token);
        self.realm.hosts.unsettled.debtors = debtors;

        let limit = self.options.heap.max_memory;
        for halvings in 1..=SPARED_SHARE.ilog2() {
            let part = self.debt(token).min(limit >> halvings);
            // What does not fit stays owed.
            let _ = self.pay(token, part, limit / SPARED_SHARE);
        }
    }
}
