"""The two Gymnasium envs, each single and vectorised."""
