"""Charts, tables and the page that holds them. It reads run folders, and knows no game's code."""
