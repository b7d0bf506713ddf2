//! Nothing is lost, and nothing is reported that did not happen.

mod faults;
mod flags;
mod landing;
mod marks;
mod standing;
mod work;
