"""Human decisions: what a person is shown, what they may decide, and what their approval releases."""
