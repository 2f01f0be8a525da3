//! Native code that the cases of a run share.
//!
//! No small case is worth compiling, but many together are. A [`Family`] is the cases whose state variables have the
//! same types. A case that has used the evaluator ends by adding its inputs and that work to its family, and a function is compiled for the family by the rule of
//! [`compiled`](super::compiled). Later cases run that code from their first state, with their own parameters. A case
//! that breaks an assumption of the code stays on the evaluator, widens the family, and so counts toward new code.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::compiled::Translation;
use super::{Function, Space};
use crate::base::diagnostic::counted;
use crate::base::limits::{Run, lock};
use crate::base::tuning::OPERATIONS_PER_STEP;
use crate::ir::{self, Family, FamilyKey, Signature};
use crate::jit::Kernel;

/// The most families in a run. Cases of any further family share no code, which bounds what is kept of past cases.
const MAX_FAMILIES: usize = 256;

/// Identifies a family. Cases whose moves all cost the same are kept apart, as their code gives no costs.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    family: FamilyKey,
    has_costs: bool,
}

/// The families of a run.
#[derive(Default)]
pub struct Families(Mutex<FxHashMap<Key, Arc<Mutex<FamilyCode>>>>);

/// A family, with the evaluator's work on its cases and the code that has been compiled for them.
pub(super) struct FamilyCode {
    family: Family,
    slots: [FamilySlot; Function::COUNT],
}

/// A family's work and code for one function.
#[derive(Default)]
struct FamilySlot {
    /// The evaluator's steps since the code was last compiled.
    spent: u64,
    /// The value of `spent` at which compiling is next considered.
    due: u64,
    /// How often the family had been widened when the code was compiled. Until that grows, new code would be the same.
    widenings: u64,
    code: Option<Arc<Code>>,
}

struct Code {
    kernel: Kernel,
    signature: Signature,
    steps_per_state: u64,
}

/// Shared code with the parameters of one case.
pub(super) struct SharedKernel {
    pub kernel: Kernel,
    /// The evaluator's steps that this kernel's work on one state counts as, toward compiling the case's own code.
    pub steps_per_state: u64,
}

impl Space<'_> {
    fn family_code(&self) -> Option<&Mutex<FamilyCode>> {
        let find = || {
            let key = Key { family: FamilyKey::of(self), has_costs: self.profile.has_costs };
            let mut families = lock(&self.settings.families.0);
            if families.len() == MAX_FAMILIES {
                return families.get(&key).cloned();
            }
            let new = || FamilyCode { family: Family::like(self), slots: Default::default() };
            Some(families.entry(key).or_insert_with(|| Arc::new(Mutex::new(new()))).clone())
        };
        self.family_code.get_or_init(find).as_deref()
    }

    /// The family's code for a function, if there is any and this case meets its assumptions.
    pub(super) fn family_kernel(&self, function: Function) -> Run<Option<SharedKernel>> {
        let Some(family_code) = self.family_code() else { return Ok(None) };
        let code = {
            let FamilyCode { family, slots } = &mut *lock(family_code);
            let slot = &mut slots[function.number()];
            let due = slot.due.max(self.settings.thresholds.share_after);
            if slot.spent >= due && slot.widenings < family.widenings {
                self.compile_for(family, function, slot)?;
            }
            slot.code.clone()
        };
        let Some(code) = code else { return Ok(None) };
        let kernel = code.signature.parameters(self).map(|words| code.kernel.with_parameters(words));
        Ok(kernel.map(|kernel| SharedKernel { kernel, steps_per_state: code.steps_per_state }))
    }

    fn compile_for(&self, family: &Family, function: Function, slot: &mut FamilySlot) -> Run<()> {
        // Compiling is not tried again, unless it succeeds or is postponed below.
        slot.due = u64::MAX;
        let effort = self.effort_earned(slot.spent);
        let Some((translated, signature)) = ir::translate_family(family, self.limits(), function, effort)?
        else {
            return Ok(());
        };
        let mut program = match self.appraise(translated, slot.spent) {
            Translation::Ready(program) => program,
            Translation::Postponed { until } => {
                slot.due = until;
                return Ok(());
            }
            Translation::TooLarge { .. } => return Ok(()),
        };
        let yields = self.yields(function);
        if let Ok(kernel) = Kernel::compile(&program, self.width(), yields, None, self.limits())? {
            let size = program.size();
            self.log(|| {
                let (name, size) = (function.name(), counted(size, "operation"));
                format!("engine: native for {name} ({size}) of all cases like this, as they have added up")
            });
            let code = Code { kernel, signature, steps_per_state: 1 + (size / OPERATIONS_PER_STEP) as u64 };
            *slot = FamilySlot { spent: 0, due: 0, widenings: family.widenings, code: Some(Arc::new(code)) };
        }
        Ok(())
    }
}

/// A case adds its work to its family only as it ends. By then it has computed the constants that it needs, and a case that is alone
/// never makes code for others.
impl Drop for Space<'_> {
    fn drop(&mut self) {
        let steps = self.slots.each_ref().map(|slot| slot.evaluated());
        if let Some(Some(family_code)) =
            self.family_code.get().filter(|_| steps.iter().any(|&steps| steps > 0))
        {
            let mut family_code = lock(family_code);
            family_code.family.add(&self.instance);
            family_code.slots.iter_mut().zip(steps).for_each(|(slot, steps)| slot.spent += steps);
        }
    }
}
