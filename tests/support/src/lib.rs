//! What the tests of all crates share: skipping, other programs, and temporary files.

mod process;
mod skipping;
mod temporary;

pub use process::{Printed, build, in_child, is_child, output, passes, run, this_test, tool};
pub use skipping::{missing, needed, skip};
pub use temporary::{TempFile, TempFolder};
