"""The tree, signed notes and the verifier. Nothing here needs Django, a server or a state folder."""
