"""Inverse planning with a language model as the policy, after BIP-ALM (Jin et al. 2024), on MMToM-QA's text."""

from tomflow_agents.planning.method import calls, conclude

__all__ = ["calls", "conclude"]
