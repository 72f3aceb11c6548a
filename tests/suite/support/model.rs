//! The program model read without the producer, as the truth that chains are compared with.

use std::collections::HashMap;

use opdwarf_reader::{DebugFile, Frame, Symbolizer};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Model {
    pub version: u8,
    pub target: Target,
    pub units: Vec<Unit>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Target {
    pub machine: String,
    pub max_ops: u8,
    pub min_inst_length: u64,
    pub address_size: Option<u8>,
    pub byte_order: Option<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Unit {
    pub name: String,
    pub functions: Vec<Function>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Function {
    pub name: String,
    pub address: Option<u64>,
    #[serde(default)]
    pub inlines: Vec<Inline>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bundles: Vec<Bundle>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Inline {
    pub id: String,
    pub function: String,
    pub call: String,
    pub r#in: Option<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Bundle {
    pub size: Option<u64>,
    pub ops: Vec<Op>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Op {
    pub at: String,
    pub r#in: Option<String>,
}

/// Function, file, line and column.
pub type Place = (String, String, u64, u64);

pub struct Expected {
    pub function: String,
    pub offset: u64,
    pub address: u64,
    pub size: u64,
    /// Each operation's chain.
    pub chains: Vec<Vec<Place>>,
}

fn place(function: &str, position: &str) -> Place {
    let parts: Vec<&str> = position.split(':').collect();
    let number = |i: usize| parts.get(i).map_or(0, |part| part.parse().unwrap());
    (function.into(), parts[0].into(), number(1), number(2))
}

pub fn places(frames: &[Frame]) -> Vec<Place> {
    let text = |text: Option<&str>| text.unwrap_or("??").to_owned();
    frames
        .iter()
        .map(|f| (text(f.function()), text(f.file()), f.line(), f.column()))
        .collect()
}

impl Model {
    /// One of the project's models, and its text.
    pub fn load(path: &str) -> (Self, String) {
        let text = super::read(path);
        (serde_saphyr::from_str(&text).unwrap(), text)
    }

    /// JSON is YAML too.
    pub fn text(&self) -> String {
        serde_json::to_string(self).unwrap()
    }

    /// Every bundle, by address.
    pub fn expected(&self) -> Vec<Expected> {
        let mut expected = Vec::new();
        for function in self.units.iter().flat_map(|unit| &unit.functions) {
            let inlines: HashMap<_, _> = function.inlines.iter().map(|i| (&i.id, i)).collect();
            let chain = |op: &Op| {
                let (mut at, mut owner, mut chain) = (&op.at, &op.r#in, Vec::new());
                while let Some(id) = owner {
                    chain.push(place(&inlines[id].function, at));
                    (at, owner) = (&inlines[id].call, &inlines[id].r#in);
                }
                chain.push(place(&function.name, at));
                chain
            };
            let mut offset = 0;
            for bundle in &function.bundles {
                let size = bundle.size.unwrap_or(self.target.min_inst_length);
                expected.push(Expected {
                    function: function.name.clone(),
                    offset,
                    address: function.address.unwrap() + offset,
                    size,
                    chains: bundle.ops.iter().map(chain).collect(),
                });
                offset += size;
            }
        }
        expected.sort_by_key(|bundle| bundle.address);
        expected
    }
}

/// Checks every slot, from the bundle's first and last bytes. `address` says where a bundle lies.
pub fn check_chains(
    file: &DebugFile,
    expected: &[Expected],
    slots: u8,
    address: impl Fn(&Expected) -> String,
) {
    let symbolizer = Symbolizer::new(file);
    for bundle in expected {
        for inside in [0, bundle.size - 1] {
            let text = format!("{}+{}", address(bundle), bundle.offset + inside);
            let chains = symbolizer
                .lookup_bundle(&symbolizer.parse_address(&text).unwrap())
                .unwrap();
            assert_eq!(chains.len(), usize::from(slots), "{text}");
            for (slot, chain) in chains.iter().enumerate() {
                let wanted = &bundle.chains[slot.min(bundle.chains.len() - 1)];
                assert_eq!(&places(chain.frames()), wanted, "{text} op {slot}");
                assert!(chain.is_exact(), "{text} op {slot}");
            }
        }
    }
}

pub fn by_number(bundle: &Expected) -> String {
    format!("{:#x}", bundle.address - bundle.offset)
}

pub fn by_symbol(bundle: &Expected) -> String {
    bundle.function.clone()
}

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0x3c70),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    }
}

/// Each with an address size that it has relocations for.
const MACHINES: [(&str, u8); 15] = [
    ("hexagon", 4),
    ("ia64", 8),
    ("ia64", 4),
    ("c6000", 4),
    ("kvx", 8),
    ("kvx", 4),
    ("xtensa", 4),
    ("x86-64", 8),
    ("x86-64", 4),
    ("i386", 4),
    ("aarch64", 8),
    ("aarch64", 4),
    ("powerpc", 4),
    ("powerpc64", 8),
    ("riscv32", 4),
];

fn position() -> impl Strategy<Value = String> {
    let line = prop_oneof![6 => 0..4u32, 3 => 0..300u32, 1 => 0..2_000_000u32];
    (
        select(&["u0.c", "a.h", "inc/b.h"][..]),
        line,
        select(&[0, 1, 1, 300][..]),
    )
        .prop_map(|(file, line, column)| format!("{file}:{line}:{column}"))
}

/// A function whose copies are of `g0` to `g2`, or of `f0`, which has code too.
fn function(max_ops: u8, unit: u64) -> impl Strategy<Value = Function> {
    let inline = (
        select(&["g0", "g1", "g2", "f0"][..]),
        position(),
        any::<Index>(),
    );
    // Repeated operations give whole bundles to one copy, and rows that the compact encoding drops.
    let ops = prop_oneof![8 => 1..=max_ops.min(4), 1 => 1..=max_ops, 1 => Just(max_ops)]
        .prop_flat_map(|count| {
            vec(
                (position(), any::<Index>(), any::<bool>()),
                usize::from(count),
            )
        });
    let units = prop_oneof![20 => 1..5u64, 2 => 1..300u64, 1 => Just(70_000 / unit)];
    (vec(inline, 0..7), vec((units, ops), 1..9)).prop_map(move |(inlines, bundles)| {
        let id = |index: &Index, count: usize| {
            index
                .index(count + 1)
                .checked_sub(1)
                .map(|i| format!("i{i}"))
        };
        let mut last: Option<Op> = None;
        let mut op = |(at, owner, repeat): (String, Index, bool)| {
            let fresh = Op {
                at,
                r#in: id(&owner, inlines.len()),
            };
            if !repeat || last.is_none() {
                last = Some(fresh);
            }
            last.clone().unwrap()
        };
        let bundles = bundles.into_iter().map(|(units, ops)| Bundle {
            size: Some(units * unit),
            ops: ops.into_iter().map(&mut op).collect(),
        });
        Function {
            bundles: bundles.collect(),
            // Children first, since the order of declaration must not matter.
            inlines: (inlines.iter().enumerate().rev())
                .map(|(i, (function, call, parent))| Inline {
                    id: format!("i{i}"),
                    function: function.to_string(),
                    call: call.clone(),
                    r#in: id(parent, i),
                })
                .collect(),
            ..Function::default()
        }
    })
}

pub fn random_model() -> impl Strategy<Value = Model> {
    let max_ops = prop_oneof![6 => 1..10u8, 1 => 1..=255u8, 1 => Just(255)];
    let unit = select(&[1u64, 2, 4, 16, 255][..]);
    (select(&MACHINES[..]), any::<bool>(), max_ops, unit).prop_flat_map(
        |((machine, size), big, max_ops, unit)| {
            // IA-64 with one operation is the slot convention, which has tests of its own.
            let (max_ops, unit) = if machine == "ia64" {
                (max_ops.max(2), 16)
            } else {
                (max_ops, unit)
            };
            let target = Target {
                machine: machine.into(),
                max_ops,
                min_inst_length: unit,
                address_size: Some(size),
                byte_order: Some(if big { "big" } else { "little" }.into()),
            };
            let start = select(vec![
                0,
                0x1000,
                if size == 8 {
                    0xffff_ffff_8100_0000
                } else {
                    0xf000_0000
                },
            ]);
            let placed = (
                function(max_ops, unit),
                select(&[0u64, 0, 16, 0x10000][..]),
                0..3usize,
            );
            (Just(target), start, vec(placed, 1..5))
                .prop_map(|(target, start, functions)| assemble(target, start, functions))
        },
    )
}

fn assemble(target: Target, mut address: u64, functions: Vec<(Function, u64, usize)>) -> Model {
    let named = |name: &str| Function {
        name: name.into(),
        ..Function::default()
    };
    // `g0` is in every unit. The others are in one, so the rest refer across units.
    let mut units: Vec<Unit> = (0..3)
        .map(|i| Unit {
            name: format!("u{i}.c"),
            functions: vec![named("g0")],
        })
        .collect();
    units[0].functions.push(named("g1"));
    units[2].functions.push(named("g2"));
    for (i, (mut function, gap, unit)) in functions.into_iter().enumerate() {
        (function.name, function.address) = (format!("f{i}"), Some(address));
        address += gap
            + function
                .bundles
                .iter()
                .map(|bundle| bundle.size.unwrap())
                .sum::<u64>();
        units[unit].functions.insert(0, function);
    }
    Model {
        version: 1,
        target,
        units,
    }
}
