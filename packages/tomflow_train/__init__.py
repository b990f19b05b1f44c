"""SFT, DPO and GRPO with LoRA, on trl and peft."""
