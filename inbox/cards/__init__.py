"""What a card says and offers. Nothing here changes an action."""
