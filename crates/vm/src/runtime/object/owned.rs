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
const MAX_OVERRUNS: usize = 2;

/// What one host object owns.
#[derive(Clone, Copy, Default)]
pub(super) struct Owned {
    /// The bytes that the object last reported.
    reported: usize,
    /// How many of those bytes have been charged.
    pub charged: usize,
}

impl Owned {
    pub fn paid(bytes: usize) -> Owned {
        Owned { reported: bytes, charged: bytes }
    }
}

/// Host objects whose charges are out of date, by their indexes in the side table. Some may have
/// died.
#[derive(Clone, Default)]
pub(super) struct PendingCharges {
    /// The objects that may have changed since they last reported.
    changed: Vec<usize>,
    /// The objects that are in debt, once for each overrun.
    debtors: Vec<usize>,
}

impl Runtime {
    /// Makes the next [`Runtime::flush_host_charges`] ask `object` how much it owns.
    pub fn note_host_change(&mut self, object: Slot) {
        let token = self.get(object).token();
        self.realm.hosts.pending.changed.extend(token);
    }

    /// Like [`Runtime::note_host_change`], unless `owned` is what the object last reported.
    pub fn note_host_size(&mut self, object: Slot, owned: usize) {
        let token = self.get(object).token();
        let record = token.and_then(|token| self.realm.hosts.record_mut(token));
        if record.is_some_and(|record| record.owned.reported != owned) {
            self.note_host_change(object);
        }
    }

    #[inline]
    pub fn has_host_charges(&self) -> bool {
        !self.realm.hosts.pending.changed.is_empty()
    }

    /// Charges or refunds the host objects that have changed. That may collect, so during an attempt
    /// it is left to the caller.
    #[inline]
    pub fn flush_host_charges(&mut self) -> Result<()> {
        match self.has_host_charges() && !self.is_attempting() {
            true => self.charge_changed_hosts(),
            false => Ok(()),
        }
    }

    /// Fails unless a script may change a host object.
    #[inline]
    pub fn admit_host_change(&mut self) -> Result<()> {
        match self.realm.hosts.pending.debtors.len() < MAX_OVERRUNS {
            true => Ok(()),
            false => self.pay_debts(),
        }
    }

    #[inline(never)]
    fn charge_changed_hosts(&mut self) -> Result<()> {
        while let Some(token) = self.realm.hosts.pending.changed.pop() {
            let Some(record) = self.realm.hosts.record_mut(token) else { continue };
            let Some(now) = record.value.data.owned_bytes() else { continue };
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

    /// Charges `bytes` to a host object, if that leaves `spared` bytes free. The charge may
    /// collect, and so free the object.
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
        for token in self.realm.hosts.pending.debtors.clone() {
            self.pay_debt(token).map_err(|why| self.halt(why))?;
        }
        self.realm.hosts.pending.debtors.clear();
        Ok(())
    }

    /// Records a debt, and pays as much as fits. Each refusal costs a collection, so it tries only
    /// a few amounts.
    #[cold]
    fn overrun(&mut self, token: usize) {
        let mut debtors = std::mem::take(&mut self.realm.hosts.pending.debtors);
        debtors.retain(|&debtor| self.debt(debtor) > 0);
        debtors.push(token);
        self.realm.hosts.pending.debtors = debtors;

        let limit = self.options.heap.max_memory;
        for halvings in 1..=SPARED_SHARE.ilog2() {
            let part = self.debt(token).min(limit >> halvings);
            // What does not fit stays owed.
            let _ = self.pay(token, part, limit / SPARED_SHARE);
        }
    }
}
