"""Faults and load against real servers, which these scripts start on loopback and stop again."""
