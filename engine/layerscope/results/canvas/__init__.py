"""What each JavaScript view is sent. The dashboard and the report both mount these."""
