"""The parts of the belief dialogues."""
