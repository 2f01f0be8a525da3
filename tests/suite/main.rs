//! Tests of the program as users run it. They form one binary, so that it is linked once.

mod api;
mod authors;
mod awkward;
mod bitmaps;
mod colour;
mod compiled;
mod console;
mod docs;
mod drawn;
mod fuzz;
mod hostile;
mod huge;
mod interface;
mod language;
mod layers;
mod levels;
mod limits;
mod lists;
mod pots;
mod released;
mod saved;
mod scripts;
mod shipped;
mod spellings;
mod support;
mod unix;
