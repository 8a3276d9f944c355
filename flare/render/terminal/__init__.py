"""Views of a run for the terminal: live, printed and interactive."""
