//! The JSON Schema of a puzzle file, for editors.
//!
//! It has no `anyOf`. Of a value that fits none of several schemas an editor can say only that, and not
//! which key is misspelt.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::Value as Json;

use super::Spec;

pub fn schema() -> Schema {
    // Draft 7 is the one that editors know best.
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(remove_null));
    settings.into_generator().into_root_schema_for::<Spec>()
}

/// TOML has no null: a key that is optional is left out.
fn remove_null(schema: &mut Schema) {
    if let Some(Json::Array(mut choices)) = schema.remove("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
        let keyword = if choices.len() == 1 { "allOf" } else { "anyOf" };
        schema.insert(keyword.into(), choices.into());
    }
    if let Some(Json::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
    }
}
