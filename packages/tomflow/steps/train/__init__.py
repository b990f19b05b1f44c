"""Each arm's examples, and SFT, DPO and GRPO on them."""
