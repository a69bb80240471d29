"""From a model's decisions to a verdict (`judging`), from that to a pass or a refusal (`gate`), and the card."""
