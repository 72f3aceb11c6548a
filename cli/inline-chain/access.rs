//! `inline-chain --access`: prints the type and member that a load or store touches.

use std::path::Path;

use opdwarf_access::{Access, Cause, Error, Member, OtherArray, Resolver, Target, Unknown};
use opdwarf_reader::{Chain, Symbolizer};
use serde::Serialize;

/// How many further members a line of text names.
const MAX_LISTED: usize = 6;

/// The access at one chain's address, in both formats.
pub struct Answer {
    pub json: Json,
    /// The lines of text that follow the chain.
    pub lines: Vec<String>,
}

/// The fields that `--access` adds to a chain's JSON object.
#[derive(Serialize)]
pub struct Json {
    access: Option<JsonAccess>,
    #[serde(skip_serializing_if = "Option::is_none")]
    access_unknown: Option<JsonUnknown>,
}

#[derive(Serialize)]
struct JsonAccess {
    #[serde(rename = "type")]
    type_name: String,
    #[serde(flatten)]
    member: JsonMember,
    offset: u64,
    #[serde(flatten)]
    instruction: JsonInstruction,
    origin: &'static str,
    origin_name: String,
    alternatives: Vec<JsonAlternative>,
    also: Vec<JsonMember>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    partial: bool,
    #[serde(flatten)]
    inexact: Option<JsonInexact>,
}

/// The fields that are added if the answer has alternatives or may be wrong.
#[derive(Serialize)]
struct JsonInexact {
    exact: bool,
    doubts: Vec<String>,
}

#[derive(Serialize)]
struct JsonAlternative {
    #[serde(flatten)]
    member: JsonMember,
    /// Only for another array, which may be in another variable.
    #[serde(flatten)]
    object: Option<JsonObject>,
}

#[derive(Serialize)]
struct JsonObject {
    #[serde(rename = "type")]
    type_name: String,
    origin: &'static str,
    origin_name: String,
}

#[derive(Default, Serialize)]
struct JsonMember {
    member: Option<String>,
    path: Option<String>,
    member_type: Option<String>,
}

#[derive(Serialize)]
struct JsonInstruction {
    kind: &'static str,
    size: Option<u32>,
    operand: String,
}

#[derive(Serialize)]
struct JsonUnknown {
    cause: &'static str,
    message: String,
    #[serde(flatten)]
    instruction: Option<JsonInstruction>,
    #[serde(flatten)]
    inexact: Option<JsonInexact>,
}

pub struct Accesses<'s, 'a>(Resolver<'s, 'a>);

impl<'s, 'a> Accesses<'s, 'a> {
    /// Prepares to decode instructions. `code` is the file that has them, for the error message.
    pub fn open(code: &Path, symbolizer: &'s Symbolizer<'a>) -> Result<Self, String> {
        let path = code.display();
        Resolver::new(symbolizer)
            .map(Self)
            .map_err(|error| match error {
                Error::NoCode => format!("{path}: {error}; name the stripped file with --code"),
                _ => format!("{path}: {error}"),
            })
    }

    pub fn resolver(&mut self) -> &mut Resolver<'s, 'a> {
        &mut self.0
    }

    /// The answer for a listing, which says nothing of an instruction that is no load or store.
    pub fn listed(&mut self, chain: &Chain<'a>) -> Answer {
        let mut answer = self.answer(chain);
        let unknown = answer.json.access_unknown.as_ref();
        if unknown.is_some_and(|unknown| unknown.cause == Cause::NoAccess.name()) {
            answer.lines.clear();
        }
        answer
    }

    pub fn answer(&mut self, chain: &Chain<'a>) -> Answer {
        match self.0.access_in(chain) {
            Ok(access) => match &access.target {
                Ok(target) => known(&access, target),
                Err(why) => unknown(Some(&access), why),
            },
            Err(why) => unknown(None, &why),
        }
    }
}

fn instruction(access: &Access<'_>) -> JsonInstruction {
    JsonInstruction {
        kind: access.direction.name(),
        size: access.size,
        operand: access.operand.clone(),
    }
}

fn heading(access: &Access<'_>) -> String {
    let size = match access.size {
        Some(1) => " 1 byte".to_owned(),
        Some(size) => format!(" {size} bytes"),
        None => String::new(),
    };
    format!("{}{size} at {}", access.direction.name(), access.operand)
}

/// Why the access is inexact. The chain's own reasons are printed just above, so they are not
/// repeated.
fn doubt_lines(access: &Access<'_>) -> Vec<String> {
    let own = access
        .target
        .as_ref()
        .ok()
        .and_then(|target| target.doubt.as_deref());
    let of_chain = (!access.doubts.is_empty()).then_some("it rests on the inexact chain");
    let doubts = own.into_iter().chain(of_chain);
    doubts
        .map(|doubt| format!("    inexact: {doubt}"))
        .collect()
}

fn describe_other_array(other: &OtherArray, target: &Target) -> String {
    match &other.member {
        Some(member) if other.origin == target.origin => member.path.clone(),
        Some(member) => format!("{}.{} {}", other.type_name, member.path, other.origin),
        None => format!("{} {}", other.type_name, other.origin),
    }
}

fn known(access: &Access<'_>, target: &Target) -> Answer {
    let member = |member: &Member| JsonMember {
        member: Some(member.name.clone()),
        path: Some(member.path.clone()),
        member_type: Some(member.type_name.clone()),
    };
    let what = match &target.member {
        Some(member) => format!(
            "{}.{} ({})",
            target.type_name, member.path, member.type_name
        ),
        None => target.type_name.clone(),
    };
    let mut lines = vec![
        format!("{}: {what}", heading(access)),
        format!("    at offset {}, {}", target.offset, target.origin),
    ];
    if target.is_partial {
        let noun = if target.also.is_empty() {
            "it"
        } else {
            "the first or last"
        };
        lines.push(format!("    only a part of {noun}"));
    }
    if !target.other_arrays.is_empty() {
        let others = target.other_arrays.iter();
        let names: Vec<_> = others
            .map(|other| describe_other_array(other, target))
            .collect();
        lines.push(format!(
            "    or, if the index is biased, {}",
            names.join(", ")
        ));
    }
    for (lead, members) in [
        ("or, in a union,", &target.alternatives),
        ("and also", &target.also),
    ] {
        let mut paths: Vec<_> = members
            .iter()
            .take(MAX_LISTED)
            .map(|member| member.path.clone())
            .collect();
        paths.extend(
            (members.len() > MAX_LISTED).then(|| format!("{} more", members.len() - MAX_LISTED)),
        );
        lines.extend((!paths.is_empty()).then(|| format!("    {lead} {}", paths.join(", "))));
    }
    let doubts: Vec<String> = target.doubt.iter().chain(&access.doubts).cloned().collect();
    lines.extend(doubt_lines(access));
    let in_union = target
        .alternatives
        .iter()
        .map(|alternative| JsonAlternative {
            member: member(alternative),
            object: None,
        });
    let other_arrays = target.other_arrays.iter().map(|other| JsonAlternative {
        member: other.member.as_ref().map(member).unwrap_or_default(),
        object: Some(JsonObject {
            type_name: other.type_name.clone(),
            origin: other.origin.kind(),
            origin_name: other.origin.name().to_owned(),
        }),
    });
    let access = Some(JsonAccess {
        partial: target.is_partial,
        inexact: (!access.is_exact()).then_some(JsonInexact {
            exact: false,
            doubts,
        }),
        type_name: target.type_name.clone(),
        member: target.member.as_ref().map(member).unwrap_or_default(),
        offset: target.offset,
        instruction: instruction(access),
        origin: target.origin.kind(),
        origin_name: target.origin.name().to_owned(),
        alternatives: in_union.chain(other_arrays).collect(),
        also: target.also.iter().map(member).collect(),
    });
    let json = Json {
        access,
        access_unknown: None,
    };
    Answer { json, lines }
}

fn unknown(access: Option<&Access<'_>>, why: &Unknown) -> Answer {
    let mut lines = match access {
        Some(access) => vec![
            format!("{}: type not known", heading(access)),
            format!("    {why}"),
        ],
        None if why.cause() == Cause::NoAccess => vec![format!("no access: {why}")],
        None => vec![format!("access not known: {why}")],
    };
    let doubts = access.map_or_else(Vec::new, |access| access.doubts.clone());
    lines.extend(access.into_iter().flat_map(doubt_lines));
    let access_unknown = Some(JsonUnknown {
        inexact: (!doubts.is_empty()).then_some(JsonInexact {
            exact: false,
            doubts,
        }),
        cause: why.cause().name(),
        message: why.to_string(),
        instruction: access.map(instruction),
    });
    let json = Json {
        access: None,
        access_unknown,
    };
    Answer { json, lines }
}
