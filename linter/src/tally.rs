//! Faults that probably have one cause, and so get one finding: the first, with a count.

#[derive(Clone, Copy)]
pub struct Tally<T, K = usize> {
    first: Option<(K, T)>,
    count: usize,
}

impl<T, K> Default for Tally<T, K> {
    fn default() -> Self {
        Self {
            first: None,
            count: 0,
        }
    }
}

impl<T, K: Ord> Tally<T, K> {
    /// The lowest `key`, such as an offset, is the first.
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

    /// The end of a message about the first. `many` is a plural noun.
    pub fn in_all(&self, many: &str) -> String {
        match self.count {
            0 | 1 => String::new(),
            count => format!(" (the first of {count} such {many})"),
        }
    }

    /// The first of a unit, and the end of its message.
    pub fn into_first(self) -> Option<(T, String)> {
        let rest = self.in_all("faults in this unit");
        self.first.map(|(_, fault)| (fault, rest))
    }
}
