"""The papers that elmlab rebuilds: their extra jobs, claims, tables and figures. Only `registry` imports them."""
