"""SFT and DPO with LoRA, on trl and peft."""
