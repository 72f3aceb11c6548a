//! What printk, dmesg, syslog, a journal or a mail puts before a kernel's message.

use crate::patterns::patterns;

patterns! {
    /// What syslog or a journal puts before `kernel:`. That is a time, and mostly the host's name.
    SYSLOG = r"(?:^|\d[.:]\d\S* )(?:([\w.-]+) )?(?:[a-z]+\.[a-z]+ )?$";
    /// A record of `/dev/kmsg` or of netconsole, which may lead with the kernel's release.
    RECORD = r"^[>|\s]*(?:[\w.+~-]+,)?\d+,\d+,\d+,[^;\s]*;";
    /// A time or, with `CONFIG_PRINTK_CALLER`, the processor or task (`print_prefix` in Linux).
    STAMP = r"\[ *(?:([CT]\d+)|[\w <+:-]*\d[.:]\d[\w .:>+-]*)\]";
    /// A level from the console or `dmesg -x`, or a time from `dmesg --time-format iso`.
    LEVEL = r"^(?:<\d+>|kern +: *\w+ *:|\d{4}-\d\d-\d\dT[\d:.,+-]+)";
}

/// The length of the longest prefix.
const MAX_BYTES: usize = 256;

/// A line of a log, split into the fields of its prefix and its message.
pub struct LogLine<'l> {
    /// The machine that sent it to syslog.
    pub host: Option<&'l str>,
    /// The processor or task that printed it, as `C0` or `T77`.
    pub caller: Option<&'l str>,
    pub message: &'l str,
    /// False for a line that a mail may have wrapped from the one before it.
    pub has_prefix: bool,
}

/// The text without its indentation, and without a mail's marks for quoting.
fn unquoted(text: &str) -> &str {
    text.trim_start_matches(['>', '|', ' ', '\t'])
}

/// The part of a line that can hold its prefix, which ends before any frame.
fn head(text: &str) -> &str {
    let mut ends = (0..=text.len().min(MAX_BYTES)).rev();
    let head = ends.find_map(|end| text.get(..end)).unwrap_or("");
    head.split_once("+0x").map_or(head, |(head, _)| head)
}

pub fn starts_with_stamp(text: &str) -> bool {
    text.starts_with('[') && (STAMP.find(head(text))).is_some_and(|stamp| stamp.start() == 0)
}

impl<'l> LogLine<'l> {
    pub fn split(line: &'l str) -> Self {
        let (mut host, mut caller, mut rest) = (None, None, unquoted(line));
        if let Some((before, _)) = head(rest).split_once("kernel:")
            && let Some(syslog) = SYSLOG.captures(before)
        {
            host = syslog.get(1).map(|name| name.as_str());
            rest = unquoted(&rest[before.len() + "kernel:".len()..]);
        }
        if let Some(record) = RECORD.find(head(rest)) {
            let mut fields = record.as_str().split([',', ';']);
            caller = fields.find_map(|field| field.strip_prefix("caller="));
            rest = unquoted(&rest[record.end()..]);
        }
        while let Some(level) = LEVEL.find(head(rest)) {
            rest = unquoted(&rest[level.end()..]);
        }
        // Anything may stand before the first stamp, such as the clock of a serial console's logger.
        let mut is_first = true;
        while (rest.starts_with('[') || (is_first && head(rest).contains('[')))
            && let Some(stamp) = STAMP.captures(head(rest))
            && let Some(whole) = stamp.get(0)
            && (is_first || whole.start() == 0)
        {
            caller = stamp.get(1).map(|name| name.as_str()).or(caller);
            rest = unquoted(&rest[whole.end()..]);
            is_first = false;
        }
        Self {
            host,
            caller,
            message: rest,
            has_prefix: rest.len() < unquoted(line).len(),
        }
    }
}
