//! Takes a log line by line, and gives the lines back with their frames' answers.

use crate::answer::{Answer, Outcome};
use crate::evidence::{Evidence, FrameOrigin};
use crate::files::{KernelFiles, OpenFiles};
use crate::log::{Log, LogFrame};
use crate::{frame, resolve};

/// A line of the log, with the answers for its frames.
pub struct DecodedLine<'a> {
    /// The line's number in the log, from 1.
    pub number: usize,
    /// The line's text. If a mail program wrapped a module's name to the next line, this has both lines.
    pub text: String,
    /// The line's frames from left to right, each with the code that it means.
    pub answers: Vec<(LogFrame, Answer<'a>)>,
}

/// A line whose frames have not been looked up yet.
struct PendingLine {
    number: usize,
    text: String,
    frames: Vec<LogFrame>,
}

/// Decodes one log.
///
/// Any later line may show that a file is from another build than the log. So lines wait from the first
/// frame on, until the caller asks for them at the end of the log or at a pause in it.
pub struct Decoder<'a> {
    files: OpenFiles<'a>,
    log: Log,
    evidence: Evidence<'a>,
    line_count: usize,
    pending: Vec<PendingLine>,
    drops_other_lines: bool,
}

impl<'a> Decoder<'a> {
    /// Starts a log whose code is in these files.
    pub fn new(files: &'a KernelFiles) -> Self {
        Self {
            files: OpenFiles::new(files),
            log: Log::default(),
            evidence: Evidence::default(),
            line_count: 0,
            pending: Vec::new(),
            drops_other_lines: false,
        }
    }

    /// Drops the lines that have no frame, which otherwise take memory while they wait.
    #[must_use]
    pub fn only_lines_with_frames(mut self) -> Self {
        self.drops_other_lines = true;
        self
    }

    /// Reads the log's next line. If it has no frame and no earlier line is waiting, its text is
    /// returned at once. Otherwise it waits for [`Self::decode`].
    pub fn push_line(&mut self, line: &str) -> Option<String> {
        // Telnet follows a CR with a NUL, and a log that a crash cut short is padded with them.
        let text = line.replace('\0', "").trim_end().to_owned();
        self.line_count += 1;
        let number = self.line_count;
        if let Some(previous) = self.pending.last_mut()
            && previous.number + 1 == number
            && let Some(frame) = previous.frames.last_mut()
            && frame.ends_line
            && frame.location.module.is_none()
            && let Some((module, build_id)) = frame::wrapped_module(&text)
        {
            (frame.location.module, frame.build_id) = (Some(module), build_id);
            previous.text = format!("{}\n{text}", previous.text);
            return None;
        }
        let frames = self.log.frames(&text);
        if frames.is_empty() && self.drops_other_lines {
            return None;
        }
        if frames.is_empty() && self.pending.is_empty() {
            return Some(text);
        }
        self.pending.push(PendingLine {
            number,
            text,
            frames,
        });
        None
    }

    /// Whether any line is waiting for [`Self::decode`].
    pub fn has_pending_lines(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Compares all waiting frames with the files, and returns their lines in order.
    pub fn decode(&mut self) -> impl Iterator<Item = DecodedLine<'a>> {
        let mut lines = std::mem::take(&mut self.pending);
        for frame in lines.iter_mut().flat_map(|line| &mut line.frames) {
            self.log.update_warning_kind(frame);
            if let Some(set) = frame.register_set {
                frame.registers = Some(self.log.registers[set].clone());
            }
            if let Some(module) = &frame.location.module {
                self.files.open(module);
            }
            self.evidence.add_build_id(frame, &self.log);
        }
        for frame in lines.iter().flat_map(|line| &line.frames) {
            let origin = FrameOrigin::of(frame, &self.log, &self.files);
            self.evidence.add_frame(frame, &origin);
        }
        lines.into_iter().map(|line| DecodedLine {
            number: line.number,
            text: line.text,
            answers: line
                .frames
                .into_iter()
                .filter_map(|frame| self.answer(frame))
                .collect(),
        })
    }

    /// Returns None for text that only looked like a frame.
    fn answer(&self, frame: LogFrame) -> Option<(LogFrame, Answer<'a>)> {
        let origin = FrameOrigin::of(&frame, &self.log, &self.files);
        let answer = resolve::answer(&frame, &origin, &self.evidence);
        // Without a size, `rsp+0x10` is a frame only if it names a function.
        let is_unknown = matches!(
            answer.outcome,
            Outcome::NoSymbol | Outcome::NoFile | Outcome::Data
        );
        if is_unknown && frame.location.size.is_none() && frame.location.module.is_none() {
            return None;
        }
        Some((frame, answer))
    }
}
