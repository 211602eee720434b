from mec_rllib.cli import main

main()
