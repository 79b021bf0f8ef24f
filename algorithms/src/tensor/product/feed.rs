//! How the panels of the cooperative product reach shared memory.

use crate::coopmat::Element;
use crate::num::Number;
use crate::tensor::lines::{LONGEST_RUN, Lines};
use crate::{DeviceType, device, unroll};

/// The most elements of one panel that a thread fetches.
const MOST_HELD: usize = 64;

/// From one line of a panel to the next. The 16 bytes between them spread the lines over the banks.
#[device]
pub fn stride<T: Number>(width: usize) -> usize {
    width + 16 / size_of::<T>()
}

/// The elements that a panel takes, whichever way its lines run.
#[device]
pub fn room<T: Number>(side: usize, depth: usize) -> usize {
    (side * stride::<T>(depth)).max(depth * stride::<T>(side))
}

/// One thread's part in bringing the panels of `a` or of `b` into shared memory.
#[derive(Clone, Copy, DeviceType)]
pub struct Feed {
    pub lines: Lines,
    /// Whether the lines run along the summed axis.
    pub along_depth: bool,
    /// Whether they are not whole, aligned runs, nor empty. Their elements are then loaded singly, and
    /// a lane takes only a word of them at a time, so that a subgroup's load stays close together.
    pub is_loose: bool,
    /// The tile's first row or column.
    pub corner: usize,
    pub thread: usize,
    /// The rest are constants: the size of a panel, and the threads of the block.
    pub side: usize,
    pub depth: usize,
    pub threads: usize,
}

#[device]
impl Feed {
    /// Calls `visit` for each of the thread's runs of `len` elements in a step, with its number, its
    /// place in the buffer's lines, and its index in the panel.
    fn each<T: Number>(
        self,
        step: usize,
        len: usize,
        mut visit: impl FnMut(usize, (usize, usize), usize),
    ) {
        let mut over = |corner: (usize, usize), count: usize, width: usize| {
            let per_line = width / len;
            let start = self.thread % per_line * len;
            for turn in unroll(0..(count * per_line).div_ceil(self.threads)) {
                let line = self.thread / per_line + turn * (self.threads / per_line);
                if line < count {
                    let place = (corner.0 + line, corner.1 + start);
                    visit(turn, place, line * stride::<T>(width) + start);
                }
            }
        };
        if self.along_depth {
            over((self.corner, step * self.depth), self.side, self.depth);
        } else {
            over((step * self.depth, self.corner), self.depth, self.side);
        }
    }

    /// Starts loading a step's panel. Nothing here waits for the elements.
    pub fn fetch<T: Number>(self, data: &[T], step: usize) -> [T; MOST_HELD] {
        let (mut held, lines) = ([T::ZERO; MOST_HELD], self.lines);
        if self.is_loose {
            let len = 4 / size_of::<T>();
            self.each::<T>(step, len, |turn, (line, start), _| {
                for at in unroll(0..len) {
                    let nearest = (line.min(lines.count - 1), (start + at).min(lines.width - 1));
                    held[turn * len + at] = data[lines.index(nearest.0, nearest.1)];
                }
            });
        } else {
            self.each::<T>(step, LONGEST_RUN, |turn, place, _| {
                let run = lines.load(data, place, LONGEST_RUN, T::ZERO);
                for at in unroll(0..LONGEST_RUN) {
                    held[turn * LONGEST_RUN + at] = run[at];
                }
            });
        }
        held
    }

    /// Writes what [`fetch`](Self::fetch) gave for `step`.
    pub fn stash<T: Number>(self, held: [T; MOST_HELD], step: usize, panel: &mut [T]) {
        let mut put = |len: usize| {
            self.each::<T>(step, len, |turn, (line, start), index| {
                for at in unroll(0..len) {
                    // Past the other edges, a repeated element only reaches sums that are dropped.
                    let is_term = if self.along_depth {
                        start + at < self.lines.width
                    } else {
                        line < self.lines.count
                    };
                    let element = held[turn * len + at];
                    panel[index + at] = if is_term || !self.is_loose { element } else { T::ZERO };
                }
            });
        };
        if self.is_loose { put(4 / size_of::<T>()) } else { put(LONGEST_RUN) }
    }

    pub fn copy<T: Element>(self, data: &[T], step: usize, panels: &mut [T], panel: usize) {
        self.each::<T>(step, 16 / size_of::<T>(), |_, place, index| {
            self.lines.copy_async(data, place, panels, panel + index);
        });
    }
}
