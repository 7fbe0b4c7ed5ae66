"""Super Mario Bros. on the NES core: its rules and its Gymnasium environment."""
