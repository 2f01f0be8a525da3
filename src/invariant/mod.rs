use crate::limits::Run;
use crate::space::Space;
pub fn prove(_: &Space, _: Option<&[u64]>) -> Run<Option<String>> {
    Ok(None)
}
