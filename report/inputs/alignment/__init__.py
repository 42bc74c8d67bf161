"""Word times for the sessions of a study: discovery of recordings, alignment and retiming."""
