//! The program, run as a user runs it.

mod apply;
mod bench;
mod check;
mod damage;
mod detection;
mod doctor;
mod download;
mod layouts;
mod manners;
mod messy;
mod pack;
mod preview;
mod stats;
mod stores;
mod support;
mod tables;
