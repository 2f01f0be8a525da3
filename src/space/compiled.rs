use super::Space;
use crate::limits::Run;
#[derive(Default)]
pub struct Compiler;
impl Space<'_> {
    pub(super) fn prepare_engine(&self) -> Run<()> {
        Ok(())
    }
    pub fn index_size(&self) -> Option<u64> {
        None
    }
}
