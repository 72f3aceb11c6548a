//! Tells whether a DIE starts at an offset of a unit, and which.

/// A bit for each byte of a unit, set where a DIE starts.
pub struct DieStarts {
    words: Vec<u64>,
    /// How many bits are set before each word.
    before: Vec<u32>,
    /// Otherwise the unit may have been read out of step, and a DIE may start anywhere.
    pub is_sure: bool,
}

impl DieStarts {
    pub fn new(size: usize) -> Self {
        Self {
            words: vec![0; size.div_ceil(64)],
            before: Vec::new(),
            is_sure: false,
        }
    }

    #[inline]
    pub fn set(&mut self, offset: usize) {
        self.words[offset / 64] |= 1 << (offset % 64);
    }

    pub fn finish(&mut self, is_sure: bool) {
        self.is_sure = is_sure;
        let mut count = 0;
        let counts = self.words.iter().map(|word| {
            let before = count;
            count += word.count_ones();
            before
        });
        self.before = counts.collect();
    }

    /// How many DIEs come before the one that starts here.
    #[inline]
    pub fn rank(&self, offset: usize) -> Option<u32> {
        let (word, bit) = (*self.words.get(offset / 64)?, 1 << (offset % 64));
        (word & bit != 0).then(|| self.before[offset / 64] + (word & (bit - 1)).count_ones())
    }
}
