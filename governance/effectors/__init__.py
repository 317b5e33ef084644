"""The only code that touches the world. An effector makes one attempt and says honestly how it went."""
