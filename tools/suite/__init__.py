"""Makes a probe for each form of the instruction table, a module for each kind of form."""
