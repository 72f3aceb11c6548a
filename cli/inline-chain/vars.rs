//! `inline-chain --vars`: prints each frame's variables, with their types and locations.

use opdwarf_reader::Chain;
use opdwarf_text::Escaped;
use opdwarf_variables::{FrameVariables, Role, Storage, Variable, VariableFinder};
use schemars::JsonSchema;
use serde::Serialize;

/// A longer name or type pushes only its own row out of line.
const MAX_COLUMN: usize = 40;

/// The variables of the chain's frames, and then those of each alternative's frames.
pub fn find<'a>(finder: &VariableFinder<'_, 'a>, chain: &Chain<'a>) -> Vec<Vec<FrameVariables>> {
    let first = std::iter::once(finder.frames(chain));
    first.chain(finder.alternatives(chain)).collect()
}

/// The fields that `--vars` adds to a frame's JSON object.
#[derive(Serialize, JsonSchema)]
pub struct Json<'v> {
    return_type: Option<&'v str>,
    variables: Vec<JsonVariable<'v>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Variable")]
struct JsonVariable<'v> {
    name: Option<&'v str>,
    r#type: Option<&'v str>,
    location: Option<&'v str>,
    /// Only with `--oops`, where the log has the variable's register.
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<&'v str>,
    role: &'static str,
    /// The location for programs. Its `kind` says which other fields it has.
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    storage: Option<&'v Storage>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    shadowed: bool,
    #[serde(flatten)]
    inexact: Option<JsonInexact>,
}

/// The fields that are added if a variable may not be at its location.
#[derive(Serialize, JsonSchema)]
struct JsonInexact {
    exact: bool,
    doubt: &'static str,
}

fn role(variable: &Variable) -> &'static str {
    match variable.role {
        Role::Parameter => "parameter",
        Role::Result => "result",
        _ => "variable",
    }
}

pub fn json(frame: &FrameVariables) -> Json<'_> {
    let variables = frame.variables.iter().map(|variable| JsonVariable {
        name: variable.name.as_deref(),
        r#type: variable.type_name.as_deref(),
        location: variable.location.as_deref(),
        value: variable.value.as_deref(),
        role: role(variable),
        storage: variable.storage.as_ref(),
        shadowed: variable.is_shadowed,
        inexact: variable.doubt.map(|doubt| JsonInexact {
            exact: false,
            doubt,
        }),
    });
    Json {
        return_type: frame.return_type.as_deref(),
        variables: variables.collect(),
    }
}

/// The lines of text under a frame: its return type, and a row for each variable.
pub fn lines(frame: &FrameVariables) -> Vec<String> {
    if frame.return_type.is_none() && frame.variables.is_empty() {
        // An inexact chain may lack DWARF that exists, as in a split file that was not found. A
        // folded function may have variables in a DIE that has lost its addresses.
        let line = if frame.is_exact && frame.has_die {
            "the DWARF gives no types or variables"
        } else {
            "no types or variables are known"
        };
        return vec![line.to_owned()];
    }
    // Escapes take room too.
    let cell =
        |text: &Option<String>, absent| Escaped(text.as_deref().unwrap_or(absent)).to_string();
    let cells = |variable: &Variable| {
        [
            cell(&variable.name, "(unnamed)"),
            cell(&variable.type_name, "??"),
        ]
    };
    let rows = Vec::from_iter(frame.variables.iter().map(cells));
    let [names, types] = [0, 1].map(|column| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        widths
            .filter(|&width| width <= MAX_COLUMN)
            .max()
            .unwrap_or(0)
    });
    let mut lines = vec![format!("returns    {}", cell(&frame.return_type, "??"))];
    for (variable, [name, ty]) in frame.variables.iter().zip(rows) {
        let location = variable.location.as_deref().unwrap_or("optimised out");
        let mut note = String::from_iter(variable.value.iter().map(|value| format!(" = {value}")));
        if variable.is_shadowed {
            note += " (shadowed)";
        }
        note.extend(variable.doubt.map(|doubt| format!(" (inexact: {doubt})")));
        let role = role(variable);
        lines.push(format!(
            "{role:9}  {name:names$}  {ty:types$}  {location}{note}"
        ));
    }
    lines
}
