"""L4: where production code emits the signals that laws name."""
