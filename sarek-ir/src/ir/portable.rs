//! The operations that legalising adds, for targets whose threads cannot simply stop.

use super::{MemoryId, SiteId};

/// An operation that neither lowering nor the optimiser makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PortableOp {
    /// Reports a fault as a failed [`Op::Check`](super::Op::Check) does, but the thread goes on.
    ///
    /// Every operand is a `u32`: the lane, then the low and the high half of the zero-extended bits
    /// of each of the site's values.
    Report(SiteId),
    /// A `bool` that is true only if a thread of the launch has reported a fault, and is then true
    /// eventually: at once for that thread, and from then on for any that has seen it true.
    Faulted,
    /// A `u32`: how many bytes before this buffer's first its accesses count from. It is a multiple
    /// of the alignment that the memory had before legalising, and the same throughout a launch.
    Offset(MemoryId),
    /// The `f64` whose bits are two `u32`s, the low half first.
    Join,
    /// The bits of an `f64` as two `u32`s, the low half first.
    Split,
}

impl PortableOp {
    /// Its name in the text form.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Report(_) => "report",
            Self::Faulted => "faulted",
            Self::Offset(_) => "offset",
            Self::Join => "join",
            Self::Split => "split",
        }
    }
}
