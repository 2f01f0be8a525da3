//! The values that fields hold, and the way back from a decoded string to the file.
//!
//! `Spanned` does not survive serde's `untagged`, so a field with several spellings has a visitor.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor, value::MapAccessDeserializer};

use super::{Text, mistakes};
use crate::base::diagnostic::{Diagnostic, Source, Span};
use crate::lang::syntax::Fragment;
use crate::lang::syntax::tree::{Expr, Kind};

/// A value and where it is written.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(from = "toml::Spanned<T>")]
#[schemars(inline, with = "T", description = "")]
pub struct Placed<T> {
    pub value: T,
    pub span: Span,
}

impl<T> From<toml::Spanned<T>> for Placed<T> {
    fn from(spanned: toml::Spanned<T>) -> Self {
        Self { span: spanned.span().into(), value: spanned.into_inner() }
    }
}

impl Text {
    pub fn fragment(&self, source: &Source) -> Fragment {
        fragment(&self.value, self.span, source)
    }
}

/// Rescans the TOML literal at `span`, which decodes to `text`, for the places where the two part ways.
fn fragment(text: &str, span: Span, source: &Source) -> Fragment {
    let raw = source.quote(span).unwrap_or_default();
    let opening = ["\"\"\"\n", "'''\n", "\"\"\"", "'''", "\"", "'"].into_iter().find(|q| raw.starts_with(q));
    let mut at = opening.map_or(0, str::len);
    let mut fragment = Fragment::verbatim(text, span.start as usize + at);
    let mut decoded = 0;
    while let Some(plain) = raw[at..].find('\\').filter(|_| raw.starts_with('"')) {
        decoded += plain;
        at += plain + 1;
        let escape = &raw[at..];
        let folded = escape.len() - escape.trim_start_matches([' ', '\t', '\n']).len();
        if folded == 0 {
            decoded = text.ceil_char_boundary(decoded + 1);
        }
        at += match escape.as_bytes().first() {
            Some(b'x') => 3,
            Some(b'u') => 5,
            Some(b'U') => 9,
            _ => folded.max(1),
        };
        fragment.anchors.push((decoded, span.start as usize + at));
    }
    fragment
}

/// What may stand where an expression is expected.
#[derive(Clone, Debug)]
pub enum Code {
    String(String),
    Int(i64),
    Bool(bool),
    Array(Vec<Placed<Code>>),
}

impl Placed<Code> {
    /// A string is parsed; anything else stands for itself.
    pub fn expression(&self, source: &Source) -> Result<Expr, Diagnostic> {
        match &self.value {
            Code::String(text) => {
                mistakes::refuse_row_of_digits(text, self.span)?;
                fragment(text, self.span, source)
                    .expression()
                    .map_err(|error| mistakes::blame_picture(text, error))
            }
            _ => Ok(self.literal()),
        }
    }

    fn literal(&self) -> Expr {
        let kind = match &self.value {
            Code::String(text) => Kind::Text(text.clone()),
            Code::Int(n) => Kind::Int(*n),
            Code::Bool(truth) => Kind::Bool(*truth),
            Code::Array(items) => Kind::Array(items.iter().map(Self::literal).collect()),
        };
        Expr { kind, span: self.span }
    }
}

impl<'de> Deserialize<'de> for Code {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct AnyCode;
        impl<'de> Visitor<'de> for AnyCode {
            type Value = Code;
            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string, an integer, a boolean or an array")
            }
            fn visit_str<E: de::Error>(self, text: &str) -> Result<Code, E> {
                Ok(Code::String(text.to_owned()))
            }
            fn visit_i64<E: de::Error>(self, n: i64) -> Result<Code, E> {
                Ok(Code::Int(n))
            }
            fn visit_bool<E: de::Error>(self, truth: bool) -> Result<Code, E> {
                Ok(Code::Bool(truth))
            }
            fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Code, A::Error> {
                std::iter::from_fn(|| items.next_element().transpose())
                    .collect::<Result<_, _>>()
                    .map(Code::Array)
            }
        }
        deserializer.deserialize_any(AnyCode)
    }
}

impl JsonSchema for Code {
    fn schema_name() -> Cow<'static, str> {
        "Expression".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "integer", "boolean", "array"], "items": generator.subschema_for::<Self>() })
    }
}

/// Text, which needs no quotes if it is one integer.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Code")]
#[schemars(inline, with = "String", extend("type" = ["string", "integer"]), description = "")]
pub struct Words(pub String);

impl fmt::Display for Words {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl TryFrom<Code> for Words {
    type Error = &'static str;

    fn try_from(code: Code) -> Result<Self, Self::Error> {
        match code {
            Code::String(text) => Ok(Self(text)),
            Code::Int(n) => Ok(Self(n.to_string())),
            _ => Err("expected a string or an integer"),
        }
    }
}

/// An input's type, or a table that has it.
#[derive(Debug)]
pub enum Input {
    Type(String),
    Table(InputTable),
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InputTable {
    /// The values it may have, such as "1.." or "[n] 0..9".
    #[serde(rename = "type")]
    pub type_: Text,
    /// An expression that is used once the input has run out.
    pub default: Option<Placed<Code>>,
    /// An expression that is used only when no part of the case is given, or under `--sample`.
    pub sample: Option<Placed<Code>>,
    /// If false, it is never read from the input: it has its default, or what `--set` gives.
    pub read: Option<bool>,
    /// An array, which may use any input. A value that is none of its items is refused, with the nearest that is one.
    pub among: Option<Placed<Code>>,
    /// What it means.
    pub about: Option<String>,
}

impl Placed<Input> {
    pub fn table(&self) -> InputTable {
        match &self.value {
            Input::Type(text) => InputTable {
                type_: Text { value: text.clone(), span: self.span },
                default: None,
                sample: None,
                read: None,
                among: None,
                about: None,
            },
            Input::Table(table) => table.clone(),
        }
    }
}

impl JsonSchema for Input {
    fn schema_name() -> Cow<'static, str> {
        "Input".into()
    }

    /// What a schema says of keys does not bind a string, so one schema serves for both spellings.
    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = InputTable::json_schema(generator);
        schema.insert("description".into(), "An input's type, or a table that has it.".into());
        schema.insert("type".into(), ["string", "object"].into());
        schema
    }
}

impl<'de> Deserialize<'de> for Input {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct TypeOrTable;
        impl<'de> Visitor<'de> for TypeOrTable {
            type Value = Input;
            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a type such as \"1..\", or a table such as { type = \"1..\", default = 3 }")
            }
            fn visit_str<E: de::Error>(self, text: &str) -> Result<Input, E> {
                Ok(Input::Type(text.to_owned()))
            }
            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Input, A::Error> {
                InputTable::deserialize(MapAccessDeserializer::new(table)).map(Input::Table)
            }
        }
        deserializer.deserialize_any(TypeOrTable)
    }
}
