//! Reduces faults that probably have one cause to one finding: the first of them, with a count.

/// The fault with the lowest key among those that were added, and their number.
#[derive(Clone, Copy)]
pub struct FirstFault<T, K = usize> {
    first: Option<(K, T)>,
    count: usize,
}

impl<T, K> Default for FirstFault<T, K> {
    fn default() -> Self {
        Self {
            first: None,
            count: 0,
        }
    }
}

impl<T, K: Ord> FirstFault<T, K> {
    /// Counts a fault, and keeps it if its `key`, such as an offset, is the lowest so far.
    #[cold]
    pub fn add(&mut self, key: K, fault: T) {
        self.count += 1;
        if self.first.as_ref().is_none_or(|(first, _)| key < *first) {
            self.first = Some((key, fault));
        }
    }

    pub fn first(&self) -> Option<&(K, T)> {
        self.first.as_ref()
    }

    /// A suffix for the first fault's message, such as " (the first of 3 such rows)", where `many` is
    /// "rows". It is empty if there is only one fault.
    pub fn in_all(&self, many: &str) -> String {
        match self.count {
            0 | 1 => String::new(),
            count => format!(" (the first of {count} such {many})"),
        }
    }

    /// The first fault, and a suffix for its message that counts the faults in the unit.
    pub fn into_first(self) -> Option<(T, String)> {
        let rest = self.in_all("faults in this unit");
        self.first.map(|(_, fault)| (fault, rest))
    }
}
