//! Tests of the program as users run it. They form one binary, so that it is linked once.

mod api;
mod docs;
mod fuzz;
mod hostile;
mod language;
mod pots;
mod saved;
mod scripts;
mod shipped;
mod support;
