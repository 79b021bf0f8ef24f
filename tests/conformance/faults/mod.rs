//! What would panic is a fault.

mod causes;
pub mod hangs;
mod reporting;
