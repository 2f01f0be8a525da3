//! The `stdin` key, which is a boolean or one phrase.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::Code;

/// When standard input is read for inputs that could do without it, because each has a default or a sample.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Code")]
pub enum Stdin {
    Always,
    /// Only if the command line gives no input by name.
    UnlessSet,
    /// Standard input belongs to some other program, so data on it is no mistake.
    Never,
}

const UNLESS_SET: &str = "unless set";

impl TryFrom<Code> for Stdin {
    type Error = &'static str;

    fn try_from(code: Code) -> Result<Self, Self::Error> {
        match code {
            Code::Bool(true) => Ok(Self::Always),
            Code::Bool(false) => Ok(Self::Never),
            Code::String(phrase) if phrase == UNLESS_SET => Ok(Self::UnlessSet),
            _ => Err("`stdin` is true or false, without quotes, or \"unless set\""),
        }
    }
}

impl JsonSchema for Stdin {
    fn schema_name() -> Cow<'static, str> {
        "Stdin".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "enum": [true, false, UNLESS_SET] })
    }
}
