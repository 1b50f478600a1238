"""Distillation: a teacher answers made-up rows near the real ones, and the members learn those answers."""
