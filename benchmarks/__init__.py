"""Speed, memory and quality, as ratios from one run: python -m benchmarks [PART ...]"""
