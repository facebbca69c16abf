"""These packages rebuild the papers with extra jobs, claims, tables and figures. Only `registry` imports them."""
