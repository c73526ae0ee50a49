"""What a run stores: its folder, its log and its checkpoints."""
