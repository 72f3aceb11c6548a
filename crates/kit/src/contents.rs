//! The files of the kit's folder, and the schemas of its JSON.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;

use crate::case::Case;
use crate::error::Error;
use crate::outcome::Outcome;

/// The version of the format of `expected.json`. Adding a case or a field does not change it.
const FORMAT_VERSION: u32 = 1;

/// The cases of the op-mask conformance kit, with the chains that a reader must give.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "dwgen kit expected.json")]
struct Expected<'c> {
    /// The version of this format. Adding a case or a field does not change it.
    #[schemars(extend("const" = FORMAT_VERSION))]
    version: u32,
    /// Simple cases come first.
    cases: &'c [Case],
}

/// The JSON Schema of `expected.json`.
pub fn expected_schema() -> String {
    schema::<Expected<'_>>()
}

/// The JSON Schema of an [`Outcome`].
pub fn outcome_schema() -> String {
    schema::<Outcome<'_>>()
}

fn schema<T: JsonSchema>() -> String {
    let generator = SchemaSettings::draft2020_12()
        .for_serialize()
        .into_generator();
    format!("{:#}\n", generator.into_root_schema_for::<T>().as_value())
}

/// The name and the bytes of each file of a folder with these cases.
pub(crate) fn files(cases: &[Case]) -> Result<Vec<(String, Vec<u8>)>, Error> {
    let mut files = Vec::new();
    let mut readme = include_str!("folder-readme.md").to_owned();
    for case in cases {
        let (name, built) = (case.name, case.build()?);
        readme += &format!("| `{name}` | {} | {} |\n", case.group.name(), case.summary);
        files.push((case.file.clone(), built.elf));
        files.push((format!("{name}.yaml"), case.model.clone().into()));
        if let Some((dwo, model)) = built.dwo.zip(case.dwo_model.clone()) {
            files.push((format!("{name}.dwo"), dwo));
            files.push((format!("{name}.dwo.yaml"), model.into()));
        }
    }
    let expected = serde_json::json!(Expected {
        version: FORMAT_VERSION,
        cases
    });
    for (name, text) in [
        ("README.md", readme),
        ("expected.json", format!("{expected:#}\n")),
        ("expected.schema.json", expected_schema()),
    ] {
        files.push((name.to_owned(), text.into()));
    }
    Ok(files)
}
