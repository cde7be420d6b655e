//! Tests of the crate's public interface. Expected words and text come from the peers.

mod binary;
