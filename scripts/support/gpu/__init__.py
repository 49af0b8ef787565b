"""What scripts/test-gpu and scripts/asm need for CUDA."""
