//! What would panic is a fault.

mod causes;
mod hangs;
mod reporting;
