"""The form for the ladder's thresholds. It proposes an action, so it lives above the gate."""
