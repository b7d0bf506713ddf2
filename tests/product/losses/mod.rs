//! Nothing is lost, and nothing is reported that did not happen.

mod faults;
mod flags;
mod ids;
mod landing;
mod marks;
mod reporting;
mod standing;
mod work;
