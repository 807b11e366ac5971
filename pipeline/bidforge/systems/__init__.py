"""System files: the text in which bridge players write their agreements, and the entries that it stands for."""
