"""Joins data, models, mathematics and store. torch loads only once there is work to do."""
