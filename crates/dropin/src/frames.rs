//! An operation's frames, with names as they are stored and paths as a command joins them.

use opdwarf_reader::{Doubt, Error, FrameSource};

use crate::module::Module;
use crate::paths::PathStyle;

/// One function of a chain, and the place in it. A number is 0 where it is unknown.
#[derive(Clone, Default)]
pub(crate) struct Frame {
    /// The linkage name, or else the plain one.
    pub function: Option<String>,
    pub plain_name: Option<String>,
    pub has_linkage_name: bool,
    pub file: Option<String>,
    pub line: u64,
    pub column: u64,
    pub discriminator: u64,
    /// Where the function is declared, and its `DW_AT_low_pc`. They are read only on request.
    pub start_file: Option<String>,
    pub start_line: u64,
    pub start_address: Option<u64>,
}

/// The frames of one operation, innermost first. There are none where no DWARF covers it.
#[derive(Default)]
pub(crate) struct Frames {
    pub list: Vec<Frame>,
    /// Whether several functions share the code, so that a symbol there may name another.
    pub is_folded: bool,
}

/// What is asked of each frame.
#[derive(Clone, Copy)]
pub(crate) struct Wanted {
    pub op_index: u8,
    pub paths: PathStyle,
    pub start: bool,
}

/// Looks up an address of the module's layout.
pub(crate) fn look_up(module: &Module, pc: u64, wanted: Wanted) -> Result<Frames, Error> {
    module.loader.with_symbolizer(|symbolizer| {
        let chain = symbolizer.lookup(&symbolizer.address_at(pc), wanted.op_index)?;
        let frames = chain.frames().iter().zip(symbolizer.frame_sources(&chain));
        let list = frames.map(|(frame, source)| {
            let mut described = describe_function(module, source, wanted);
            if source.function.is_none() {
                described.function = frame.function().map(str::to_owned);
            }
            let file = source
                .file
                .and_then(|(unit, index)| wanted.paths.path(unit, index));
            Frame {
                file: file.or_else(|| Some(wanted.paths.shorten(frame.file()?))),
                line: frame.line(),
                column: frame.column(),
                discriminator: source.discriminator,
                ..described
            }
        });
        Ok(Frames {
            list: list.collect(),
            is_folded: chain.doubts().contains(&Doubt::Folded),
        })
    })
}

fn describe_function(module: &Module, source: FrameSource<'_, '_>, wanted: Wanted) -> Frame {
    let Some((units, die)) = source.function else {
        return Frame::default();
    };
    let names = die.declaration(units).stored_names();
    let [plain_name, linkage_name] =
        names.map(|name| Some(String::from_utf8_lossy(name?).into_owned()));
    let mut frame = Frame {
        has_linkage_name: linkage_name.is_some(),
        function: linkage_name.or_else(|| plain_name.clone()),
        plain_name,
        ..Frame::default()
    };
    if wanted.start {
        (frame.start_file, frame.start_line) = wanted.paths.declared(units, die);
        let low_pc = die
            .value(gimli::DW_AT_low_pc)
            .and_then(|value| die.unit.address(value));
        frame.start_address = low_pc.map(|pc| {
            let section = units.layout().code_at(pc);
            section.map_or(pc, |section| module.stated(section, pc))
        });
    }
    frame
}
