"""The parts of campaign.py: a rig of servers, writers, faults, and a checker."""
