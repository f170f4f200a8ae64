"""Relations between the entities of one sentence, such as a dose and its drug."""
